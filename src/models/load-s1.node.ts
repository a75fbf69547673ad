/** In Node, a program with no s1 model never loads its code. */
export const loadS1 = async () => (await import("./load-s1.js")).loadS1();
