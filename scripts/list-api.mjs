// Prints the public names of the built package. At a release: node scripts/list-api.mjs > tests/api/VERSION.txt
import { resolve } from "node:path";
import { listNames, withPublicNames } from "../tests/support/public-names.mjs";

process.stdout.write(await withPublicNames(resolve(process.argv[2] ?? "."), listNames));
