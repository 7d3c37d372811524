import { DUE_MS } from './delays.js';
import { firingsOf } from './jobs.js';
import { targetsOf } from './options.js';
import { covers, touches } from './spans.js';

/** `alerts()` lists what fires, with all that holds it and nothing else. */
export function checkListed(view) {
  const { facts, delays } = view;
  for (const { at, listed } of facts.looks)
    for (const alert of facts.alerts) {
      const job = alert.jobs.findLast(({ startedAt }) => startedAt <= at);
      if (!job || delays.by(job.acceptedAt) > at) continue;
      const listing = listed.find(({ labels }) => labels.instance === alert.name);
      const problem =
        Boolean(listing) !== (job.state === 'ALERT')
          ? `is ${listing ? '' : 'not '}listed`
          : listing && problemOf(view, job, listing.heldBy, at);
      if (problem) facts.broke('listed', `${job.name} ${problem} at ${facts.timeOf(at)}`);
    }
}

function problemOf({ facts, holds }, job, heldBy, at) {
  const names = (reason, { kind, id }) => reason.kind === kind && (reason.id ?? id) === id;
  const reasons = targetsOf(facts, job).flatMap((id) => holds.reasons(job, id));
  // What a route holds has not reached the destination, whose own rules then do not show.
  const mayBeAtRoute = holds.mayBeAtRoute(job, at, at);
  const missing = reasons.find(
    (reason) =>
      covers(reason.sure, at) &&
      !(reason.isLocal && mayBeAtRoute) &&
      !heldBy.some((one) => names(reason, one)),
  );
  if (missing) return `is not listed as held by the ${missing.kind}`;
  const places = new Set(firingsOf(job.alert).flatMap((one) => targetsOf(facts, one)));
  const possible = [...places]
    .flatMap((id) => holds.reasons(job, id))
    .filter(({ may }) => touches(may, at - DUE_MS, at));
  const wrong = heldBy.find((one) => !possible.some((reason) => names(reason, one)));
  return wrong && `is listed as held by the ${wrong.kind}`;
}
