import { canBeEdited } from '../../incidents/checker/displays.js';
import { mayBeUnsent } from './resolves.js';

/** In the end, nothing is open at any address, key or message that is not firing. */
export function checkClosed(view) {
  const { facts } = view;
  const open = new Map();
  for (const post of facts.posts.filter(({ isAccepted }) => isAccepted)) {
    const { address, event, form, state, payload, ts } = post;
    const word = `${address.name} ${event}`;
    const message = (form === 'edit' || canBeEdited(facts, post)) && `${address.name} ${payload.ts ?? ts}`;
    if (state === 'OK') for (const key of [word, message]) open.delete(key);
    else if (form !== 'reply') open.set(message || word, { post, isEditable: Boolean(message) });
  }
  for (const { post, isEditable } of open.values()) {
    const [{ job }] = post.named;
    if (job.alert.jobs.at(-1).state === 'ALERT') continue;
    if (isEditable || !mayBeUnsent(view, { post, job }, post.to, Infinity))
      facts.broke('closed', `${job.name} is left open by ${post.name}`);
  }
}
