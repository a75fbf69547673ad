/** The package's version. A test keeps it equal to the one in package.json. */
export const version: string = "0.3.0";
