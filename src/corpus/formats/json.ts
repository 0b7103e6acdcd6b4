import { parse as parseKeepingNumbers } from 'lossless-json';
import { parseJson } from '../../files/json.ts';
import { isJsonLines, splitJsonLines } from '../../files/json-lines.ts';
import { messageOf } from '../../problem.ts';
import { type Item, isRecord, listIn, numbered, type Sheet, sheetOfItems } from './sheet.ts';

export function readJson(text: string, name: string): Sheet {
  if (isJsonLines(text, name)) return readJsonLines(text);
  return sheetOfItems(numbered(listIn(parseExactly(text, name, listIn), name)));
}

function readJsonLines(text: string): Sheet {
  const items = splitJsonLines(text).map(({ line, json }): Item => {
    const where = { unit: 'line', number: line } as const;
    try {
      return { where, value: parseExactly(json, 'it', (value) => [value]) };
    } catch (error) {
      return { where, fault: messageOf(error) };
    }
  });
  return sheetOfItems(items);
}

/** An ID such as 9007199254740993 or 1.10 must keep its spelling; only then is the slower parser worth its time. */
function parseExactly(text: string, what: string, rowsOf: (value: unknown, what: string) => unknown[]): unknown {
  const value = parseJson(text, what);
  const inexact = (cell: unknown): boolean => typeof cell === 'number' && !Number.isSafeInteger(cell);
  const losesDigits = rowsOf(value, what).some((row) => isRecord(row) && Object.values(row).some(inexact));
  return losesDigits ? parseKeepingNumbers(text, null, String) : value;
}
