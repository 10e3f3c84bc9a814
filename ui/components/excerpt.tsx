import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { BUILTIN_FILE, type PolicyLine } from '../../src/policy/model.ts';
import { useSource, useSources } from '../api/shared.ts';
import { LineText } from './policy-line.tsx';
import { sourceAt } from './source-places.ts';

const CONTEXT_LINES = 3;

/** A line among its neighbours. It stands alone until they come, and where the API has none to give. */
export function Excerpt({ line: cited, tone }: { line: PolicyLine; tone: string }): VNode {
  const source = sourceAt(useSources().answer?.sources ?? [], cited);
  const { answer } = useSource(source?.kind === 'lines' ? source.name : undefined);
  const texts = useMemo(() => answer?.text.trimEnd().split('\n') ?? [], [answer]);
  const at = cited.line - (answer?.origin?.line ?? 0);
  const isThere = answer?.origin?.file === cited.file && texts[at]?.trim() === cited.text;
  const above = isThere ? Math.min(at, CONTEXT_LINES) : 0;
  const shown = isThere ? texts.slice(at - above, at + CONTEXT_LINES + 1) : [cited.text];
  return (
    <ol class={`excerpt ${tone}`}>
      {shown.map((text, index) => (
        <li key={index} aria-current={index === above ? 'true' : undefined}>
          <code class="number">{cited.file !== BUILTIN_FILE && cited.line - above + index}</code>
          <LineText text={text} />
        </li>
      ))}
    </ol>
  );
}
