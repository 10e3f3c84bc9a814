import { type Diagnostic, setDiagnosticsEffect } from '@codemirror/lint';
import { StateField } from '@codemirror/state';
import { Decoration, EditorView, WidgetType } from '@codemirror/view';

class Note extends WidgetType {
  readonly #diagnostic: Diagnostic;

  constructor(diagnostic: Diagnostic) {
    super();
    this.#diagnostic = diagnostic;
  }

  override eq(other: Note): boolean {
    return other.#diagnostic.message === this.#diagnostic.message;
  }

  toDOM(): HTMLElement {
    const { severity, message } = this.#diagnostic;
    const note = Object.assign(document.createElement('div'), { className: `note note-${severity}` });
    note.append(Object.assign(document.createElement('strong'), { textContent: severity }), ` ${message}`);
    return note;
  }
}

/** Writes each error and warning under its line, so that reading one takes no pointer. */
export const findingNotes = StateField.define({
  create: () => Decoration.none,
  update(notes, { changes, effects }) {
    const diagnostics = effects.find((effect) => effect.is(setDiagnosticsEffect))?.value as
      readonly Diagnostic[] | undefined;
    if (diagnostics === undefined) return notes.map(changes);
    const widgets = diagnostics
      .filter(({ severity }) => severity !== 'info')
      .map((one) => Decoration.widget({ widget: new Note(one), block: true, side: 1 }).range(one.to));
    return Decoration.set(widgets, true);
  },
  provide: (field) => EditorView.decorations.from(field),
});
