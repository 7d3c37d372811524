import type { VNode } from 'preact';
import { useContext } from 'preact/hooks';
import { describeCause } from '../../../functions/admin/words.js';
import type { Notice } from './action.js';
import { describeBacklog } from './delivery/condition.js';
import { LatestStatus } from './status.js';

/** What came of the last action. Whether a page then goes out is up to its receiver, so that is read from the status. */
export function Outcome({ notice, onDismiss }: { notice: Notice; onDismiss(): void }): VNode {
  const { value, error } = useContext(LatestStatus);
  const followed = error ? undefined : value?.destinations.find(({ id }) => id === notice.follows);
  const cause = describeCause(followed?.parkedCause);
  return (
    <p class={`notice ${notice.isBad || cause ? 'bad' : 'plain'}`}>
      <span>
        {notice.text}
        {followed && ` It now has ${describeBacklog(followed) ?? 'no backlog'}${cause ? `: ${cause}` : ''}.`}
      </span>
      <button type="button" onClick={onDismiss}>
        Dismiss
      </button>
    </p>
  );
}
