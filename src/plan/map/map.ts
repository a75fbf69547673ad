import { InputError } from "../../base/errors.js";
import { count } from "../../base/format.js";
import type { Content } from "../../base/markup.js";
import type { GivenPlan } from "../actions/actions.js";
import { reviewPlan } from "../actions/validate.js";
import type { Limits } from "../limits.js";
import { isMission, type Mission } from "../mission/mission.js";
import { reviewMission } from "../mission/validate.js";
import type { Review, Scene } from "../review.js";
import type { Telemetry } from "../telemetry.js";
import { drawGround } from "./ground.js";
import { colorOf, marksOf, type Note } from "./marks.js";
import { ALLOWED, INK, LINES, lengthText, ROOM, UNSAFE } from "./palette.js";
import { drawProfile } from "./profile.js";
import { type Attributes, label, line, tag } from "./svg.js";

const WIDTH = 960;
const LEFT = 24;
const GROUND = { x: LEFT, y: 52, width: WIDTH - 2 * LEFT, height: 560 };
const PROFILE = { x: 84, y: 682, width: WIDTH - 84 - LEFT, height: 160 };
const LIST_TOP = 892;
const LINE = 20;
const MAX_LISTED = 12;
const LINE_CHARACTERS = 118;
const MAX_MARKED = 2000;

const shortened = (text: string, max: number): string => (text.length > max ? `${text.slice(0, max - 1)}…` : text);

function drawLegend({ legs, bounds, corrected, airspace }: Scene, y: number): Content {
  const hasZone = (inclusion: boolean): boolean => airspace.fences.some(({ shape }) => shape.inclusion === inclusion);
  const entries: [shown: boolean, name: string, style: Attributes][] = [
    [true, "path", LINES.path],
    [legs.some(({ kind }) => kind === "return"), "return", LINES.return],
    [legs.some(({ alternative }) => alternative), "other way", LINES.other],
    [bounds.length > 0, "room", { stroke: ROOM, "stroke-width": 10, "stroke-opacity": "0.5" }],
    [corrected !== undefined, "corrected", LINES.corrected],
    [airspace.homeIsKnown, `radius ${lengthText(airspace.limits.geofence_radius_m)}`, LINES.limit],
    [hasZone(true), "stay inside", { stroke: ALLOWED }],
    [hasZone(false), "stay out", { stroke: UNSAFE }],
  ];
  let next = LEFT;
  return entries.map(([shown, name, style]) => {
    if (!shown) return false;
    const x = next;
    next += 58 + 7 * name.length;
    return [line(style, [x, y - 4], [x + 30, y - 4]), label([x + 38, y], name)];
  });
}

const wrapped = (text: string): string[] =>
  text.match(new RegExp(`\\S.{0,${LINE_CHARACTERS}}(?= |$)|\\S{${LINE_CHARACTERS}}`, "gs")) ?? [];

/** A line of the picture for each row. */
function drawList(notes: readonly Note[], unit: string): Content[] {
  const rows: Content[] = [];
  const y = (): number => LIST_TOP + rows.length * LINE;
  for (const note of notes.slice(0, MAX_LISTED)) {
    const style = { fill: colorOf(note), "font-weight": "700" };
    const location = note.index === null ? "all" : `${unit} ${note.index}`;
    const head = [label([LEFT, y()], note.verdict, style), label([LEFT + 84, y()], location, style)];
    for (const [index, text] of wrapped(note.message).entries()) {
      rows.push([index === 0 && head, label([LEFT + 160, y()], text, { fill: INK })]);
    }
  }
  if (notes.length > MAX_LISTED) rows.push(label([LEFT, y()], `and ${count(notes.length - MAX_LISTED)} more`));
  return rows;
}

export function drawReview({ result, scene: sceneOf }: Review<unknown>, title: string): string {
  if (!sceneOf) throw new InputError(result.violations[0].message);
  const scene = sceneOf();
  const notes = [...result.violations, ...result.warnings.map((found): Note => ({ ...found, verdict: "warning" }))];
  const marks = marksOf(notes.slice(0, MAX_MARKED), scene);
  const list = drawList(notes, scene.unit);
  const height = LIST_TOP - 8 + LINE * list.length;
  const name = `${shortened(title, 50)}${scene.vehicle ? `, on ${scene.vehicle}` : ""}`;
  const color = result.ok ? ALLOWED : colorOf(result);
  const heading = { "font-size": 18, "font-weight": "700" };
  return tag(
    "svg",
    {
      xmlns: "http://www.w3.org/2000/svg",
      width: WIDTH,
      height,
      viewBox: `0 0 ${WIDTH} ${height}`,
      role: "img",
      "font-family": "system-ui, sans-serif",
      "font-size": 12,
      "stroke-linecap": "round",
      "stroke-linejoin": "round",
    },
    tag("title", {}, `${title}: ${result.verdict}`),
    tag("style", {}, ".halo { paint-order: stroke; stroke: #f8f9fb; stroke-width: 3px }"),
    tag("rect", { width: WIDTH, height, fill: "#fff" }),
    label([LEFT, 34], name, { fill: INK, ...heading }),
    label([WIDTH - LEFT, 34], result.verdict, { fill: color, "text-anchor": "end", ...heading }),
    drawGround(scene, marks, GROUND),
    drawLegend(scene, GROUND.y + GROUND.height + 22),
    label([LEFT, PROFILE.y - 10], "Height above home, along the path", { fill: INK, "font-weight": "700" }),
    drawProfile(scene, marks, PROFILE),
    list,
  ).text;
}

/** An SVG picture of a plan or a mission: its path, the room beside it, its fences and its findings, over a height profile. */
export function drawMap(flight: GivenPlan | Mission | string, telemetry?: Partial<Telemetry>, limits?: Limits): string {
  return typeof flight === "string" || isMission(flight)
    ? drawReview(reviewMission(flight, telemetry, limits), "Mission")
    : drawReview(reviewPlan(flight, telemetry, limits), "Plan");
}
