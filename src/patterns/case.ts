import type { CharacterRanges } from './expression.ts';

const [UPPER_A, UPPER_Z, TO_LOWER] = [0x41, 0x5a, 0x20];
// The only characters beyond ASCII that RE2 takes for another case of an ASCII letter.
const [LONG_S, KELVIN_SIGN] = [0x17f, 0x212a];
const FOLDABLE = /[A-Z\u017f\u212a]/g;

/** Every case of an ASCII letter becomes its lower case. Other characters stay as they are. */
export function foldCode(code: number): number {
  if (code < LONG_S) return code >= UPPER_A && code <= UPPER_Z ? code + TO_LOWER : code;
  return code === LONG_S ? 0x73 : code === KELVIN_SIGN ? 0x6b : code;
}

const foldLetter = (letter: string): string => String.fromCharCode(foldCode(letter.charCodeAt(0)));

export const foldCase = (text: string): string => text.replace(FOLDABLE, foldLetter);

/** The ranges, and the lower case of the capitals in them. */
export function withLowerCase(ranges: CharacterRanges): CharacterRanges {
  const lowered = ranges
    .map(([low, high]) => [Math.max(low, UPPER_A) + TO_LOWER, Math.min(high, UPPER_Z) + TO_LOWER] as const)
    .filter(([low, high]) => low <= high);
  return [...ranges, ...lowered];
}
