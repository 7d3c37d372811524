import { canBeEdited } from '../../incidents/checker/displays.js';
import { FALLBACK } from '../destinations.js';
import { LONE } from './groups.js';
import { firingIn, isLeftOut } from './jobs.js';
import { mayBeUnsent } from './resolves.js';
import { isTaken } from './shown.js';

/** In the end, nothing is open at any address, key or message that is not firing. */
export function checkClosed(view) {
  const { facts } = view;
  const open = new Map();
  for (const post of facts.posts.filter(isTaken)) {
    const { address, event, form, state, payload, ts } = post;
    const word = `${address.name} ${event}`;
    const message = (form === 'edit' || canBeEdited(facts, post)) && `${address.name} ${payload.ts ?? ts}`;
    if (state === 'OK') for (const key of [word, message]) open.delete(key);
    else if (form !== 'reply') open.set(message || word, { post, isEditable: Boolean(message) });
  }
  for (const { post, isEditable } of open.values())
    if (!goesOn(view, post) && (isEditable || !mayBeUnsent(view, post, Infinity)))
      facts.broke('closed', `${post.name} is left open`);
}

/** A pager, a fallback and a former address do not hear of each change of members. */
function goesOn({ facts, groups }, post) {
  const places = post.to === FALLBACK.id ? facts.fallingBack() : [post.to];
  return places.some((id) => {
    const keys = groups.keysIn({ ...post, to: id });
    const isFiring = ({ alert }) =>
      alert.jobs.at(-1).state === 'ALERT' && !(!keys.includes(LONE) && isLeftOut(alert));
    const isMember = (job) => job.opener === job.alert.jobs.at(-1).opener;
    return (
      keys.length > 0 && [...firingIn(post), ...groups.members(keys, id).filter(isMember)].some(isFiring)
    );
  });
}
