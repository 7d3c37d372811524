import { randomUUID } from 'node:crypto';
import { awsErrorName } from '../../../functions/contract/aws-call.js';
import { describeError } from '../../../functions/contract/errors.js';
import { sleep } from '../../../functions/contract/timers.js';
import { AlertpostAdmin, SqsNotificationDispatcher } from '../../../functions/index.js';
import { Table } from '../../../functions/store/table.js';
import { type Check, type Patient, Skipped } from './check.js';
import { DELIVERY_CHECKS } from './delivery.js';
import { RESOURCE_CHECKS } from './resources.js';
import { roleChecks } from './role.js';

/** A worker's first read of a destination may be this old. */
const EVENTUAL_MS = 1000;

export interface Finding {
  check: string;
  result: 'ok' | 'failed' | 'skipped';
  /** What was wrong, or why it was skipped. */
  detail?: string;
  advice?: string;
}

type Target = Omit<Patient, 'admin' | 'dispatcher' | 'state' | 'scratch'>;

/** Runs all the checks side by side, and gives their findings in order. The last is that of cleaning up. */
export async function* examine(
  target: Target,
  options: Parameters<typeof roleChecks>[0],
): AsyncGenerator<Finding> {
  const admin = new AlertpostAdmin({ ...target, actor: 'doctor' });
  const made: string[] = [];
  const patient: Patient = {
    ...target,
    admin,
    dispatcher: new SqsNotificationDispatcher(target),
    state: new Table(target.dynamodb, target.stateTable),
    async scratch(fields) {
      const id = `doctor-${randomUUID().slice(-12)}`;
      await admin.putDestination({ id, service: 'none', ...fields });
      made.push(id);
      await sleep(EVENTUAL_MS);
      return id;
    },
  };
  const findings = [...RESOURCE_CHECKS, ...roleChecks(options), ...DELIVERY_CHECKS].map((check) =>
    findingOf(check, patient),
  );
  for (const finding of findings) yield finding;
  yield findingOf(
    {
      name: 'cleaning up',
      advice: 'Discard and delete the destinations whose ids start with doctor-.',
      async run() {
        await Promise.all(made.map((id) => admin.discard(id).finally(() => admin.deleteDestination(id))));
      },
    },
    patient,
  );
}

async function findingOf({ name: check, advice, run }: Check, patient: Patient): Promise<Finding> {
  try {
    await run(patient);
    return { check, result: 'ok' };
  } catch (error) {
    if (error instanceof Skipped) return { check, result: 'skipped', detail: error.message };
    // The caller's own permissions say nothing of the stack.
    if (awsErrorName(error)?.startsWith('AccessDenied') && RESOURCE_CHECKS.some(({ name }) => name === check))
      return { check, result: 'skipped', detail: describeError(error) };
    return { check, result: 'failed', detail: describeError(error), advice };
  }
}
