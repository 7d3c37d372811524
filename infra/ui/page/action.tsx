import { type ComponentChildren, createContext, type VNode } from 'preact';
import { useContext, useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type Fields, fieldsOf } from './address.js';
import { refresh } from './ask.js';

export interface Notice {
  text: string;
  isBad?: boolean;
  /** For an action that only starts something: the destination whose backlog shows how that ends. */
  follows?: string;
}

/** Shows what came of an action, in a place that outlasts its button. */
export const Announce = createContext<(notice: Notice) => void>(() => undefined);

interface Props {
  label: string;
  /** @default - the label */
  confirmLabel?: string;
  /** With this it asks first, and `children` say what will happen. */
  question?: string;
  children?: ComponentChildren;
  /** Called as it asks. */
  onAsk?(): void;
  /** It gets the dialog's fields, and says what it has done. */
  run(fields: Fields): Promise<string | Notice>;
}

export function Action({ label, confirmLabel = label, question, children, onAsk, run }: Props): VNode {
  const announce = useContext(Announce);
  const [isAsking, setAsking] = useState(false);
  const [isBusy, setBusy] = useState(false);
  const start = async (form?: HTMLFormElement): Promise<void> => {
    setBusy(true);
    try {
      const result = await run(form ? fieldsOf(form) : {});
      announce(typeof result === 'string' ? { text: result } : result);
    } catch (error) {
      // An open dialog shows the error itself.
      if (!form?.checkVisibility()) announce({ text: (error as Error).message, isBad: true });
      throw error;
    } finally {
      setBusy(false);
      refresh();
    }
  };
  const click = (): void => {
    if (isBusy) return;
    onAsk?.();
    setAsking(question !== undefined);
    if (!question) start().catch(() => undefined);
  };
  return (
    <>
      <button type="button" aria-disabled={isBusy} aria-busy={isBusy} onClick={click}>
        {label}
      </button>
      {isAsking && question && (
        <Confirmation label={confirmLabel} {...{ question, isBusy, start }} onClose={() => setAsking(false)}>
          {children}
        </Confirmation>
      )}
    </>
  );
}

interface ConfirmationProps extends Omit<Props, 'run'> {
  isBusy: boolean;
  start(form: HTMLFormElement): Promise<void>;
  onClose(): void;
}

/** It stays open after an error, so that nothing has to be typed again. */
function Confirmation({ label, question, children, isBusy, start, onClose }: ConfirmationProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const [error, setError] = useState<string>();
  const close = (): void => dialog.current?.close();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const submit = (event: Event): void => {
    event.preventDefault();
    if (!isBusy)
      start(event.target as HTMLFormElement).then(close, ({ message }: Error) => setError(message));
  };
  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={onClose}>
      <form onSubmit={submit}>
        <h2 id={heading}>{question}</h2>
        {children}
        {error && (
          <p class="notice bad" role="alert">
            {error}
          </p>
        )}
        <p class="buttons">
          <button type="button" onClick={close}>
            {isBusy ? 'Close' : 'Cancel'}
          </button>
          <button type="submit" class="primary" aria-disabled={isBusy} aria-busy={isBusy}>
            {label}
          </button>
        </p>
      </form>
    </dialog>
  );
}
