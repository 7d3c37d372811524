import type { VNode } from 'preact';
import { describeCount, describeSpan, plural } from '../../../functions/admin/words.js';
import type { Noise as Row } from '../../../functions/index.js';
import { type Fields, hrefOf } from './address.js';
import { searchHref, writeMatcher } from './alerts/search.js';
import { useAnswer } from './ask.js';
import { Empty, Section, Shown, Table } from './parts.js';
import { clockOf, DAY, When } from './time.js';

const HOUR_MS = 3_600_000;
const PERIODS = [
  { name: '24 hours', steps: 24, hours: 1 },
  { name: '7 days', steps: 28, hours: 6 },
  { name: '30 days', steps: 30, hours: 24 },
] as const;

type Steps = NonNullable<Row['steps']>;

export function Noise({ fields }: { fields: Fields }): VNode {
  const period = PERIODS.find(({ name }) => name === fields.period) ?? PERIODS[0];
  const stepMs = period.hours * HOUR_MS;
  const midnight = new Date().setHours(0, 0, 0, 0);
  const since = midnight + (Math.floor((Date.now() - midnight) / stepMs) + 1 - period.steps) * stepMs;
  // It reads every incident of the period.
  const answer = useAnswer('noise', { since, stepSeconds: stepMs / 1000 }, { isLive: false });
  return (
    <>
      <h1>Noise</h1>
      <p class="chips">
        {PERIODS.map(({ name }) => (
          <a key={name} href={hrefOf('noise', { period: name })} aria-current={name === period.name}>
            {name}
          </a>
        ))}
      </p>
      <Shown answer={answer}>
        {({ total, count, noisiest }) =>
          total ? (
            <>
              <Plot steps={total} since={since} stepMs={stepMs} />
              <Section
                title={
                  count > noisiest.length
                    ? `The noisiest ${noisiest.length} of ${describeCount(count)}`
                    : 'The noisiest first'
                }
              >
                <Noisiest rows={noisiest} />
              </Section>
            </>
          ) : (
            <Empty>Nothing fired in this period.</Empty>
          )
        }
      </Shown>
      {answer.at && (
        <p class="quiet">
          Counted at <When at={answer.at} />. Reload to count again.
        </p>
      )}
    </>
  );
}

function Noisiest({ rows }: { rows: Row[] }): VNode {
  return (
    <Table
      rows={rows}
      keyOf={({ alertId }) => alertId}
      columns={{
        Alert: ({ alertId }) =>
          alertId === undefined ? (
            'those without an id'
          ) : (
            <a href={searchHref(writeMatcher('alertname', alertId))}>{alertId}</a>
          ),
        Pings: ({ pings }) => describeCount(pings),
        Incidents: ({ incidents }) => describeCount(incidents),
        'Over in 5 min': ({ shortIncidents }) => describeCount(shortIncidents),
        'Firing for': ({ firingSeconds }) => describeSpan(firingSeconds * 1000),
        'Over time': ({ steps = [] }) => <Bars steps={steps} />,
      }}
    />
  );
}

const highestOf = (steps: Steps): number =>
  Math.max(1, ...steps.flatMap(({ incidents, pings }) => [incidents, pings]));

function Plot({ steps, since, stepMs }: { steps: Steps; since: number; stepMs: number }): VNode {
  const startOf = (index: number): Date => new Date(since + index * stepMs);
  const tickOf = (at: Date): string => (stepMs > HOUR_MS ? DAY.format(at) : at.toTimeString().slice(0, 5));
  const sumOf = (what: keyof Steps[number]): number => steps.reduce((sum, step) => sum + step[what], 0);
  return (
    <figure>
      <figcaption>
        <span class="incidents">{plural(sumOf('incidents'), 'new incident')}</span>
        <span class="pings">{plural(sumOf('pings'), 'ping')}</span>
      </figcaption>
      <div class="scale">
        <span>{describeCount(highestOf(steps))}</span>
        <span>0</span>
      </div>
      <Bars steps={steps} startOf={startOf} />
      <div class="ticks">
        {[0, 1, 2, 3].map((quarter) => (
          <span key={quarter}>{tickOf(startOf((quarter * steps.length) / 4))}</span>
        ))}
      </div>
    </figure>
  );
}

function Bars({ steps, startOf }: { steps: Steps; startOf?: (index: number) => Date }): VNode {
  const highest = highestOf(steps);
  return (
    <svg
      role="img"
      aria-label="New incidents and pings over time"
      viewBox={`0 0 ${steps.length} ${highest}`}
      preserveAspectRatio="none"
    >
      {steps.map(({ incidents, pings }, index) => (
        <g key={index}>
          {startOf && (
            <title>{`From ${clockOf(startOf(index))}: ${plural(incidents, 'new incident')}, ${plural(pings, 'ping')}`}</title>
          )}
          <rect class="incidents" x={index + 0.1} width={0.4} y={highest - incidents} height={incidents} />
          <rect class="pings" x={index + 0.5} width={0.4} y={highest - pings} height={pings} />
        </g>
      ))}
    </svg>
  );
}
