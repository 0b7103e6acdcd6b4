// Lists of row numbers, which ascend.

export function range(start: number, end: number): Uint32Array {
  const numbers = new Uint32Array(end - start);
  for (let at = 0; at < numbers.length; at++) numbers[at] = start + at;
  return numbers;
}

/** The rows that pass the test. A call for each row is slow, so the common tests have their own loops. */
export function rowsWhere(count: number, test: (row: number) => unknown): Uint32Array {
  const rows: number[] = [];
  for (let row = 0; row < count; row++) if (test(row)) rows.push(row);
  return new Uint32Array(rows);
}

export function rowsHolding(values: Uint8Array | Int32Array | Float64Array, value: number): Uint32Array {
  const rows: number[] = [];
  for (let row = values.indexOf(value); row >= 0; row = values.indexOf(value, row + 1)) rows.push(row);
  return new Uint32Array(rows);
}

/** NaN is outside every range. */
export function rowsOutside(values: Int32Array | Float64Array, least: number, most: number): Uint32Array {
  const rows: number[] = [];
  for (let row = 0; row < values.length; row++) {
    if (!((values[row] as number) >= least && (values[row] as number) <= most)) rows.push(row);
  }
  return new Uint32Array(rows);
}

/** Of a table joined with itself, the rows whose key an earlier row has. */
export function repeatedRows(firsts: Int32Array): Uint32Array {
  const rows: number[] = [];
  for (let row = 0; row < firsts.length; row++) if (firsts[row] !== row) rows.push(row);
  return new Uint32Array(rows);
}

/** For each code below `count`, the rows that hold it. */
export function groupRows(codes: Uint16Array, count: number): Uint32Array[] {
  const sizes = new Uint32Array(count);
  for (let row = 0; row < codes.length; row++) (sizes[codes[row] as number] as number)++;
  const groups = Array.from(sizes, (size) => new Uint32Array(size));
  for (let row = codes.length - 1; row >= 0; row--) {
    const code = codes[row] as number;
    (groups[code] as Uint32Array)[--(sizes[code] as number)] = row;
  }
  return groups;
}
