export interface Token {
  readonly from: number;
  readonly to: number;
  readonly kind: 'comment' | 'kind' | 'name' | 'allow' | 'deny';
}

const COMMENT = /^\s*#/;
/** A `p` or `g` line, alone or as an item of a YAML list. */
const START = /^([\s"'-]*)([pg])\s*,\s*/;
const EFFECT = /(?<=,\s?)(?:allow|deny)(?=["']?\s*$)/;

/** The parts of a line that get a colour, in order. Only for show: the server does the parsing. */
export function tokensOf(line: string): Token[] {
  if (COMMENT.test(line)) return [{ from: 0, to: line.length, kind: 'comment' }];
  const [start, indent = '', kind] = START.exec(line) ?? [];
  if (start === undefined) return [];
  const comma = line.indexOf(',', start.length);
  const nameEnd = kind === 'g' || comma < 0 ? line.length : comma;
  const tokens: Token[] = [
    { from: indent.length, to: start.length, kind: 'kind' },
    { from: start.length, to: nameEnd, kind: 'name' },
  ];
  const effect = EFFECT.exec(line);
  if (effect && effect.index > nameEnd)
    tokens.push({
      from: effect.index,
      to: effect.index + effect[0].length,
      kind: effect[0] as Token['kind'],
    });
  return tokens.filter(({ from, to }) => from < to);
}
