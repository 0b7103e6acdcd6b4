import { parseYaml, withLineFeeds } from '../../files/yaml.ts';
import { isProblem } from '../../problem.ts';
import { listIn, numbered, type Sheet, sheetOfItems } from './sheet.ts';

/** The parser takes some fifty times a document's size in memory. */
const PIECE = 2 ** 18;

export function readYaml(source: string, name: string): Sheet {
  const text = withLineFeeds(source);
  return sheetOfItems(numbered(readInPieces(text, name) ?? readWhole(text, name)));
}

/** A plain list can be cut before any item. Undefined for anything else, or when an alias or a fault spans a cut. */
function readInPieces(text: string, name: string): unknown[] | undefined {
  if (!/^((#.*|---|)\n)*- /.test(text.slice(0, PIECE))) return undefined;
  const pieces: unknown[][] = [];
  try {
    for (let from = 0, to = 0; from < text.length; from = to) {
      to = text.indexOf('\n- ', from + PIECE) + 1 || text.length;
      // The parser builds a quoted string a character at a time; a copy lets go of all those fragments.
      pieces.push(structuredClone(readWhole(text.slice(from, to), name)));
    }
  } catch (error) {
    if (isProblem(error)) return undefined;
    throw error;
  }
  return pieces.flat();
}

function readWhole(text: string, name: string): unknown[] {
  const values = parseYaml(text, name, { maxMebibytes: 32, allText: true });
  return values.length === 1 ? listIn(values[0], name) : values.flat();
}
