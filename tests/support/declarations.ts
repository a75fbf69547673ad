// What the built declaration files say about the package's exports.
import { SyntaxKind } from "typescript/ast";
import { API, SymbolFlags } from "typescript/sync";

const NAMED =
  SymbolFlags.Interface | SymbolFlags.TypeAlias | SymbolFlags.Class | SymbolFlags.Function | SymbolFlags.Variable;

const plain = (node) =>
  node
    .getText()
    .replace(/^ *(\/\*\*.*?\*\/|#private;)\n/gms, "")
    .replace(/^(export )?(declare )?/, "")
    .replace(/import\("[^"]*"\)\./g, "")
    .replaceAll("    ", "  ");

const byName = (first, second) => (first.name < second.name ? -1 : Number(first.name > second.name));

/** For each file, its exports with their declarations; and the declarations that those mention, which have no public name. */
export function readDeclarations(root, files) {
  const api = new API({ cwd: root });
  try {
    const program = api.createProgram(files, { types: [] });
    const { checker } = program.getProject();
    const target = (symbol) => (symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
    const nodesOf = (symbol) => symbol.declarations.map((handle) => handle.resolve());
    const entry = (symbol, name = symbol.name) => ({
      name,
      isValue: Boolean(symbol.flags & SymbolFlags.Value),
      text: nodesOf(symbol).map(plain).join("\n"),
    });
    const reached = new Set();
    const exports = files.map((file) =>
      checker
        .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)))
        .map((symbol) => {
          reached.add(target(symbol));
          return entry(target(symbol), symbol.name);
        })
        .sort(byName),
    );
    const exported = reached.size;
    const visit = (node) => {
      const found = node.kind === SyntaxKind.Identifier && checker.getSymbolAtLocation(node);
      const symbol = found && target(found);
      const isOurs = symbol?.flags & NAMED && symbol.declarations.every(({ path }) => !path.includes("/node_modules/"));
      if (isOurs && !(symbol.flags & SymbolFlags.FunctionScopedVariable)) reached.add(symbol);
      node.forEachChild(visit);
    };
    for (const symbol of reached) nodesOf(symbol).forEach(visit);
    const unnamed = [...reached].slice(exported).map((symbol) => entry(symbol));
    return { exports, unnamed: unnamed.sort(byName) };
  } finally {
    api.close();
  }
}
