import type { VNode } from 'preact';
import { useContext, useEffect, useRef, useState } from 'preact/hooks';
import { describeMatch, plural } from '../../../../functions/admin/words.js';
import { SEVERITIES } from '../../../../functions/contract/api/severity.js';
import type { Match } from '../../../../functions/index.js';
import { Action } from '../action.js';
import { type Fields, fieldsOf } from '../address.js';
import { ask, type Input, useAnswer } from '../ask.js';
import { Badge, Field } from '../parts.js';
import { LatestStatus } from '../status.js';
import { clockOf } from '../time.js';

const SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const SPAN = /(\d+(?:\.\d+)?)\s*([smhdw])(?:ec(?:ond)?s?|in(?:ute)?s?|ours?|ays?|eeks?)?\s*/gi;
const TYPING_MS = 400;
const PREVIEWED = 4;

type Scope = Input<'matching'>;

export function NewMute({ label, ...given }: Scope & { label: string }): VNode {
  return (
    <Action label={label} confirmLabel="Mute" question="Hold back firings" run={mute}>
      <MuteFields {...given} />
    </Action>
  );
}

function MuteFields(props: Scope): VNode {
  // A refresh must not change the form under the hands of whoever is filling it in.
  const [{ destinationId, match = {} }] = useState(props);
  const { alertId, group, sourceId, severity, matchers = [] } = match;
  const destinations = useContext(LatestStatus).value?.destinations ?? [];
  const fields = useRef<HTMLDivElement>(null);
  const timer = useRef(0);
  const [scope, setScope] = useState<Scope>();
  const read = (): void => {
    const form = fields.current?.closest('form');
    if (form) setScope(scopeOf(fieldsOf(form)));
  };
  useEffect(read, []);
  const onInput = (): void => {
    clearTimeout(timer.current);
    timer.current = window.setTimeout(read, TYPING_MS);
  };
  return (
    <div ref={fields} class="fields" onInput={onInput}>
      <label class="wide">
        Matchers, one to a line
        <textarea
          name="matchers"
          rows={Math.min(Math.max(matchers.length, 2), 5)}
          autocapitalize="off"
          placeholder='team=~"db|infra"'
          defaultValue={matchers.join('\n')}
        />
      </label>
      <Field label="Alert id" name="alertId" defaultValue={alertId?.toString()} placeholder="any" />
      <Field label="Group" name="group" defaultValue={group?.toString()} placeholder="any, or web-*" />
      <Field label="Source" name="sourceId" defaultValue={sourceId?.toString()} placeholder="any" />
      <Field
        label="Destination"
        name="destinationId"
        list="destinations"
        defaultValue={destinationId}
        placeholder="all"
      />
      <datalist id="destinations">
        {destinations.map(({ id, name }) => (
          <option key={id} value={id} label={name} />
        ))}
      </datalist>
      <fieldset class="wide">
        <legend>Only these severities</legend>
        {SEVERITIES.map((one) => (
          <label key={one} class="choice">
            <input type="checkbox" name="severity" value={one} defaultChecked={one === severity} /> {one}
          </label>
        ))}
      </fieldset>
      <div class="wide">{scope && <Preview key={JSON.stringify(scope)} scope={scope} />}</div>
      <Field label="For" name="duration" defaultValue="1h" placeholder="90m, 2h or 1d 12h" />
      <Field label="Start, if not now" name="from" type="datetime-local" />
      <div class="wide">
        <Field label="Reason" name="reason" />
      </div>
    </div>
  );
}

function scopeOf({ destinationId, alertId, group, sourceId, severity, matchers }: Fields): Scope {
  const lines = matchers?.split(/\r?\n/).filter((line) => line.trim());
  const match: Match = { alertId, group, sourceId, severity: severity?.split(','), matchers: lines };
  return { destinationId, match: Object.values(match).some(Boolean) ? match : undefined };
}

function warningOf({ destinationId, match }: Scope, matching: number): string | undefined {
  if (!match && !destinationId) return 'This mutes every firing, everywhere.';
  return match && matching === 0 ? 'This fits no alert that is firing. Is something misspelt?' : undefined;
}

function Preview({ scope }: { scope: Scope }): VNode {
  const { value: matching, error } = useAnswer('matching', scope, { isLive: false });
  if (matching === undefined)
    return <p class={`notice ${error && 'bad'}`}>{error ?? 'Counting what it fits…'}</p>;
  const warning = warningOf(scope, matching);
  return (
    <div class={`notice ${warning ? 'wary' : 'plain'}`}>
      <strong>{warning ?? `This fits ${plural(matching, 'firing alert')}.`}</strong>
      {warning ? (
        <label class="choice">
          <input type="checkbox" name="meant" value={JSON.stringify(scope)} /> Mute anyway
        </label>
      ) : (
        // The list of alerts cannot be narrowed to a destination.
        !scope.destinationId && <Fitting match={scope.match} />
      )}
    </div>
  );
}

function Fitting({ match }: Scope): VNode {
  const { value = [] } = useAnswer('alerts', { match, limit: PREVIEWED }, { isLive: false });
  return (
    <ul class="preview">
      {value.map(({ id, severity, title }) => (
        <li key={id}>
          <Badge tone={severity}>{severity}</Badge> <bdi>{title}</bdi>
        </li>
      ))}
    </ul>
  );
}

function secondsOf(duration = ''): number {
  if (!duration || duration.replace(SPAN, ''))
    throw new Error('Say for how long, such as 90m, 2h or 1d 12h.');
  return [...duration.matchAll(SPAN)].reduce(
    (sum, [, count, unit = '']) => sum + Number(count) * (SECONDS[unit.toLowerCase()] ?? 0),
    0,
  );
}

async function mute(fields: Fields): Promise<string> {
  const [scope, seconds] = [scopeOf(fields), secondsOf(fields.duration)];
  const start = fields.from ? new Date(fields.from) : undefined;
  // Asked again, since Enter can come before the preview does.
  const isMeant = fields.meant === JSON.stringify(scope);
  const warning = isMeant ? undefined : warningOf(scope, await ask('matching', scope));
  if (warning) throw new Error(`Nothing was muted. ${warning} Tick "Mute anyway" if you mean it.`);
  const { matching } = await ask('mute', {
    ...scope,
    from: start?.getTime(),
    seconds,
    reason: fields.reason,
  });
  const until = clockOf(new Date((start?.getTime() ?? Date.now()) + seconds * 1000));
  const where = `${scope.destinationId ? ` at ${scope.destinationId}` : ''}${start ? ` from ${clockOf(start)}` : ''}`;
  return `Muted ${describeMatch(scope.match)}${where} until ${until}. It fits ${plural(matching, 'firing alert')}.`;
}
