import type { VNode } from 'preact';
import { useCatalogue } from '../../api/shared.ts';
import { Combobox } from '../../components/combobox.tsx';
import { IconButton } from '../../components/icon.tsx';
import { oneLine } from '../../components/text.ts';

export interface Groups {
  readonly groups: readonly string[];
  /** Typed but not yet entered. It counts as a group all the same. */
  readonly nextGroup: string;
}

export const allGroups = ({ groups, nextGroup }: Groups): string[] => [
  ...new Set(nextGroup.trim() === '' ? groups : [...groups, nextGroup.trim()]),
];

/** Enter ends a name. A comma does not, since LDAP's names hold commas. */
export function GroupsField(props: Groups & { onChange: (groups: Groups) => void }): VNode {
  const { groups, nextGroup, onChange } = props;
  const known = useCatalogue(nextGroup)?.groups ?? [];
  const remove = (name?: string): void =>
    onChange({ groups: groups.filter((one) => one !== name), nextGroup });

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === 'Backspace' && nextGroup === '') remove(groups.at(-1));
    if (event.key !== 'Enter' || nextGroup.trim() === '') return;
    event.preventDefault();
    onChange({ groups: allGroups(props), nextGroup: '' });
  }

  return (
    <Combobox
      label="Groups"
      value={nextGroup}
      options={known.filter((name) => !groups.includes(name))}
      placeholder={groups.length === 0 ? 'Type a name, then Enter' : undefined}
      onInput={(text) => onChange({ groups, nextGroup: text })}
      onPick={(name) => onChange({ groups: [...groups, name], nextGroup: '' })}
      onKeyDown={onKeyDown}
    >
      {groups.map((name) => (
        <span key={name} class="chip">
          <code>{oneLine(name)}</code>
          <IconButton icon="cross" label={`Remove ${oneLine(name)}`} onClick={() => remove(name)} />
        </span>
      ))}
    </Combobox>
  );
}
