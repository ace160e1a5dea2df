// The geometry that both arrangements of a run share. Nothing here knows a state, so a picture
// stays as it is while its tasks change.

/** @typedef {{id: string, needs: string[], children: string[]}} Item A task of a phase, and its children if it is a map. */
/** @typedef {{id: string, items: Item[]}[]} Structure The phases. */
/** @typedef {{x: number, y: number, width: number, height: number}} Box */
/** @typedef {Box & {id: string, form: "card" | "chip" | "cell"}} Node */
/** @typedef {Box & {from: string, to: string, path: string, origin: {x: number, y: number}}} Edge Its path is relative to its origin. */
/** @typedef {{width: number, height: number, nodes: Node[], trays: Box[], edges: Edge[]}} Piece A tray lies behind a map and its children. */
/** @typedef {Piece & {phases: (Box & {id: string})[], column: boolean}} Picture */

export const card = { width: 216, height: 54 };
const chip = { width: 200, height: 28, gap: 4 };
const cell = { width: 18, height: 18, gap: 4 };
const trayPadding = 8;
/** A larger map shows its children as small squares. */
const mostChips = 24;

const phasePadding = 16;
const phaseHeading = 40;
const phaseGap = 36;

/** @returns {Piece} */
export const blank = () => ({ width: 0, height: 0, nodes: [], trays: [], edges: [] });

/** Copies a piece into another, which grows to hold it. @param {Piece} into @param {Piece} piece @param {number} x @param {number} y */
export function place(into, piece, x, y) {
  /** @type {<T extends {x: number, y: number}>(point: T) => T} */
  const moved = (point) => ({ ...point, x: point.x + x, y: point.y + y });
  for (const node of piece.nodes) into.nodes.push(moved(node));
  for (const tray of piece.trays) into.trays.push(moved(tray));
  for (const edge of piece.edges) into.edges.push({ ...moved(edge), origin: moved(edge.origin) });
  into.width = Math.max(into.width, x + piece.width);
  into.height = Math.max(into.height, y + piece.height);
}

/** A task's card, with a map's children in a grid below it. @param {Item} item @param {number} [fixedWidth] @returns {Piece} */
export function block({ id, children }, fixedWidth) {
  const form = children.length > mostChips ? "cell" : "chip";
  const { width: least, height, gap } = form === "cell" ? cell : chip;
  const natural =
    form === "cell" ? Math.max(10, Math.ceil(Math.sqrt(children.length * 1.6))) : Math.ceil(children.length / 8);
  const columns = Math.max(1, fixedWidth ? Math.floor((fixedWidth - 2 * trayPadding + gap) / (least + gap)) : natural);
  const width = fixedWidth ?? Math.max(card.width, columns * (least + gap) - gap + 2 * trayPadding);
  const pitch = (width - 2 * trayPadding + gap) / columns;

  /** @type {Piece} */
  const piece = {
    ...blank(),
    width,
    height: card.height,
    nodes: [{ id, form: "card", x: 0, y: 0, width, height: card.height }],
  };
  if (children.length === 0) return piece;
  children.forEach((child, i) => {
    const x = trayPadding + (i % columns) * pitch;
    const y = card.height + trayPadding + Math.floor(i / columns) * (height + gap);
    piece.nodes.push({ id: child, form, x, y, width: pitch - gap, height });
    piece.height = y + height + trayPadding;
  });
  piece.trays.push({ x: 0, y: 0, width, height: piece.height });
  return piece;
}

/** Stacks the phases, each in a frame unless it is the only one. @param {Structure} structure @param {(items: Item[]) => Piece} arrange */
export function stackPhases(structure, arrange) {
  const framed = structure.length > 1;
  /** @type {Picture} */
  const picture = { ...blank(), phases: [], column: false };
  const pieces = structure.map(({ id, items }) => ({ id, piece: arrange(items) }));
  const inner = Math.max(...pieces.map(({ piece }) => piece.width));
  for (const { id, piece } of pieces) {
    if (!framed) return { ...picture, ...piece };
    const y = picture.height && picture.height + phaseGap;
    place(picture, piece, phasePadding, y + phaseHeading);
    picture.width = inner + 2 * phasePadding;
    picture.height += phasePadding;
    picture.phases.push({ id, x: 0, y, width: picture.width, height: picture.height - y });
  }
  return picture;
}

/** Every task below the one before it, in the plan's order and with no lines. @param {Structure} structure @param {number} width @returns {Picture} */
export function column(structure, width) {
  const inner = structure.length > 1 ? width - 2 * phasePadding : width;
  const picture = stackPhases(structure, (items) => {
    const piece = blank();
    for (const item of items) place(piece, block(item, inner), 0, piece.height && piece.height + 8);
    return piece;
  });
  return { ...picture, column: true };
}
