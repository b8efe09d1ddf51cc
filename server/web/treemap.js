// The squarified layout of Bruls, Huizing and van Wijk.

/** @typedef {{x: number, y: number, width: number, height: number}} Box */

/** @param {number[]} values */
const sum = (values) => values.reduce((total, value) => total + value, 0);

/**
 * The aspect ratio of the least square tile, if these areas lie in a row along `side`.
 * @param {number[]} areas The largest first.
 * @param {number} side
 */
function worstRatio(areas, side) {
  const thicknessSquared = (sum(areas) / side) ** 2;

  return Math.max(areas[0] / thicknessSquared, thicknessSquared / areas[areas.length - 1]);
}

/**
 * Tiles a box, with areas in proportion to the weights.
 * @param {number[]} weights Above 0, and the largest first.
 * @param {Box} box
 * @returns {Box[]}
 */
export function squarify(weights, {x, y, width, height}) {
  if (weights.length === 0) return [];
  const scale = width * height / sum(weights);
  const areas = weights.map((weight) => weight * scale);
  const side = Math.min(width, height);
  let length = 1;

  while (length < areas.length &&
         worstRatio(areas.slice(0, length + 1), side) <= worstRatio(areas.slice(0, length), side)) {
    length++;
  }
  const row = areas.slice(0, length);
  const thickness = sum(row) / side;
  const isColumn = width >= height;
  const tiles = row.map((area, i) => {
    const offset = sum(row.slice(0, i)) / thickness;
    return isColumn ?
      {x, y: y + offset, width: thickness, height: area / thickness} :
      {x: x + offset, y, width: area / thickness, height: thickness};
  });
  const rest = isColumn ?
    {x: x + thickness, y, width: width - thickness, height} :
    {x, y: y + thickness, width, height: height - thickness};

  return [...tiles, ...squarify(weights.slice(length), rest)];
}
