// Connect four against an opponent who looks one move ahead. The teacher searches five moves ahead.
// A full column is no legal move. A tiny model on the raw board stays well under its teacher, as it cannot search.
import { choice } from "skycmd";
import { defineGame } from "skycmd/games";

const [WIDTH, HEIGHT] = [7, 6];
const COLUMNS = ["a", "b", "c", "d", "e", "f", "g"];
const CENTRE_FIRST = [3, 2, 4, 1, 5, 0, 6];
const DEPTH = 5;
const WIN = 1000;

// A board is a list of columns, each a list of its discs from the bottom: 1 is ours, and -1 the opponent's.
const openColumns = (board) => CENTRE_FIRST.filter((column) => board[column].length < HEIGHT);

/** The longest line through a column's top disc. */
function lineThrough(board, column) {
  const row = board[column].length - 1;
  const run = (across, up) => {
    let length = 0;
    while (board[column + (length + 1) * across]?.[row + (length + 1) * up] === board[column][row]) length++;
    return length;
  };
  return 1 + Math.max(run(0, -1), run(1, 0) + run(-1, 0), run(1, 1) + run(-1, -1), run(1, -1) + run(-1, 1));
}

/** What dropping a disc here is worth to its player, by negamax with alpha-beta pruning. */
function worth(board, column, player, depth, alpha = -Infinity, beta = Infinity) {
  board[column].push(player);
  const line = lineThrough(board, column);
  const own = line + (3 - Math.abs(column - 3));
  let value = line >= 4 ? WIN * depth : own;
  if (line < 4 && depth > 1) {
    let best = -Infinity;
    for (const reply of openColumns(board)) {
      best = Math.max(best, worth(board, reply, -player, depth - 1, Math.max(best, own - beta), own - alpha));
      if (best >= own - alpha) break;
    }
    if (best > -Infinity) value = own - best;
  }
  board[column].pop();
  return value;
}

/** It wins if it can, blocks if it must, and otherwise drops anywhere. */
function opponentsMove(board, random) {
  const open = openColumns(board);
  const winning = (player) => open.find((column) => worth(board, column, player, 1) >= WIN);
  return winning(-1) ?? winning(1) ?? open[Math.floor(random() * open.length)];
}

export default defineGame({
  name: "connect-four",
  questions: { column: choice("Where should the disc go?", Object.fromEntries(COLUMNS.map((key) => [key, null]))) },
  start: () => ({ board: Array.from({ length: WIDTH }, () => []) }),
  observe: ({ board }) =>
    Object.fromEntries(
      COLUMNS.flatMap((key, column) =>
        Array.from({ length: HEIGHT }, (_, row) => [
          key + (row + 1),
          ["theirs", "empty", "ours"][1 + (board[column][row] ?? 0)],
        ]),
      ),
    ),
  legal: ({ board }) => ({ column: openColumns(board).map((column) => COLUMNS[column]) }),
  fallback: ({ board }) => ({ column: COLUMNS[openColumns(board)[0]] }),
  oracle(world) {
    const board = structuredClone(world.board);
    const open = openColumns(board);
    const values = open.map((column) => worth(board, column, 1, DEPTH));
    return { column: COLUMNS[open[values.indexOf(Math.max(...values))]] };
  },
  step({ board }, { column: key }, random) {
    const wins = (column, player) => {
      if (board[column].push(player) > HEIGHT) throw new Error(`column ${COLUMNS[column]} is full`);
      return lineThrough(board, column) >= 4;
    };
    if (wins(COLUMNS.indexOf(key), 1)) return { reward: 1, outcome: "success" };
    if (wins(opponentsMove(board, random), -1)) return { reward: -1, outcome: "failure" };
    return openColumns(board).length === 0 ? { outcome: "failure" } : {};
  },
});
