// The names that a built package offers, as a tree. A type's members are found by following its declaration, so a shape
// that is not exported is known by where it is used, and not by its own name.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { SyntaxKind } from "typescript/ast";
import { API, SymbolFlags } from "typescript/sync";

const MEMBERS = ["PropertySignature", "PropertyDeclaration", "MethodSignature", "MethodDeclaration", "GetAccessor"].map(
  (kind) => SyntaxKind[kind],
);
const NAMED =
  SymbolFlags.Interface | SymbolFlags.TypeAlias | SymbolFlags.Class | SymbolFlags.Function | SymbolFlags.Variable;

/** `nodes` are the declarations behind a name, where it has any. */
const branch = (entries, nodes = []) => ({ nodes, members: () => new Map(entries) });
const leaves = (names) => branch(names.map((name) => [name, branch([])]));
const built = (root, file) => import(pathToFileURL(join(root, file)).href);

const resolve = (checker, symbol) => (symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
const declarationsOf = (symbol) => symbol.declarations.map((handle) => handle.resolve());

function mentionedBy(checker, identifier) {
  const found = checker.getSymbolAtLocation(identifier);
  const symbol = found && resolve(checker, found);
  if (!(symbol?.flags & NAMED) || symbol.flags & SymbolFlags.FunctionScopedVariable) return [];
  return symbol.declarations.some(({ path }) => path.includes("/node_modules/")) ? [] : declarationsOf(symbol);
}

/** Its members are properties, parameters as `(0)`, the properties of what it returns, and the strings that it may be. */
function declared(checker, nodes) {
  const members = () => {
    const found = new Map();
    const seen = new Set(nodes);
    const add = (name, ...declarations) => void found.set(name, [...(found.get(name) ?? []), ...declarations]);
    const enter = (node) => {
      for (const [index, parameter] of [...(node.parameters ?? [])].entries()) add(`(${index})`, parameter);
      node.forEachChild((child) => void (child === node.name || visit(child)));
    };
    const visit = (node) => {
      if (seen.has(node) || node.kind === SyntaxKind.Parameter) return;
      seen.add(node);
      if (node.modifiers?.some(({ kind }) => kind === SyntaxKind.PrivateKeyword)) return;
      if (MEMBERS.includes(node.kind)) add(node.name.getText(), node);
      else if (node.kind === SyntaxKind.StringLiteral) add(node.getText().replaceAll(" ", "%20"));
      else if (node.kind === SyntaxKind.Identifier) mentionedBy(checker, node).forEach(visit);
      else if (node.kind === SyntaxKind.ImportType)
        [node.qualifier ?? [], ...(node.typeArguments ?? [])].flat().forEach(visit);
      else if (node.typeName?.getText() === "Omit") visit(node.typeArguments[0]);
      else enter(node);
    };
    nodes.forEach(enter);
    found.delete("#private");
    return new Map([...found].map(([name, declarations]) => [name, declared(checker, declarations)]));
  };
  return { nodes, members };
}

async function routesOf(root) {
  const { createHandler, PATHS } = await built(root, "dist/server/handler.js");
  const { Engine } = await built(root, "dist/index.node.js");
  const handler = createHandler({ engines: [await Engine.load("s2-nano")] });
  const routes = [];
  for (const path of PATHS) {
    const methods = [];
    for (const method of ["GET", "POST", "PUT", "PATCH", "DELETE"]) {
      const { status } = await handler(new Request(`http://127.0.0.1${path}`, { method }));
      if (status !== 404 && status !== 405) methods.push(method);
    }
    routes.push([path, leaves(methods)]);
  }
  return branch(routes);
}

async function commandsOf(root) {
  const { program } = await built(root, "dist/cli/program.js");
  const flagsOf = ({ options }) => options.flatMap(({ short, long }) => [short, long].filter(Boolean));
  return branch(program.commands.map((command) => [command.name(), leaves(flagsOf(command))]));
}

/** Calls `use` with the tree of the package that is built in `root`. */
export async function withPublicNames(root, use) {
  const { exports } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  const entries = Object.entries(exports).filter(([, { types }]) => types);
  const models = readdirSync(join(root, "models")).map((name) => `./models/${name}`);
  const top = [
    ["paths", leaves(Object.keys(exports).flatMap((path) => (path === "./models/*" ? models : path)))],
    ["commands", await commandsOf(root)],
    ["routes", await routesOf(root)],
  ];
  const api = new API({ cwd: root });
  try {
    const files = entries.map(([, { types }]) => join(root, types));
    const program = api.createProgram(files, { types: [] });
    const { checker } = program.getProject();
    for (const [index, [path, { types, ...conditions }]] of entries.entries()) {
      const name = `skycmd${path.slice(1)}`;
      const symbols = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(files[index])));
      const typeOf = (symbol) => declared(checker, declarationsOf(resolve(checker, symbol)));
      top.push([name, branch(symbols.map((symbol) => [symbol.name, typeOf(symbol)]))]);
      const values = symbols.filter((symbol) => resolve(checker, symbol).flags & SymbolFlags.Value);
      top.push([`${name}@types`, leaves(values.map((symbol) => symbol.name))]);
      for (const [condition, file] of Object.entries(conditions)) {
        // A nested condition offers the same entry point to `require`.
        if (typeof file !== "string") continue;
        top.push([`${name}@${condition}`, leaves(Object.keys(await built(root, file)))]);
      }
    }
    return use(branch(top));
  } finally {
    api.close();
  }
}

/** Lines of `path to a name: its members`. A declaration is spelt out once, under its shortest path. */
export function listNames(tree) {
  const seen = new Set();
  const queue = [...tree.members()];
  const lines = [];
  for (const [path, { nodes, members }] of queue) {
    if (nodes.length > 0 && nodes.every((node) => seen.has(node))) continue;
    for (const node of nodes) seen.add(node);
    const found = members();
    if (found.size > 0) lines.push(`${path}: ${[...found.keys()].sort().join(" ")}\n`);
    for (const [name, member] of found) queue.push([`${path} ${name}`, member]);
  }
  return lines.sort().join("");
}

/** The names in such a list that the tree lacks. */
export function missingNames(tree, list) {
  return list
    .trim()
    .split(/\r?\n/)
    .flatMap((line) => {
      const [path, names] = line.split(": ");
      const owner = path.split(" ").reduce((parent, name) => parent?.members().get(name), tree);
      const members = owner?.members();
      return names.split(" ").flatMap((name) => (members?.has(name) ? [] : `${path} ${name}`));
    });
}
