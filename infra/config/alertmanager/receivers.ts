import { destinationIdSchema } from '../../../functions/contract/api/destination.js';
import { describeError } from '../../../functions/contract/api/errors.js';
import { MAX_TARGETS_OF_A_RULE } from '../../../functions/contract/api/route.js';
import { parseDeclared } from '../../../functions/receivers/destination.js';
import { fit } from '../../../functions/util/text.js';
import { type Fields, fieldsOf } from './integrations.js';
import { Names, plainName } from './names.js';
import type { Part } from './part.js';
import { type Report, Unsupported } from './report.js';
import { Secret } from './secrets.js';

/** Takes the alerts of routes that could not be carried over. */
export const NOT_IMPORTED = 'not-imported';

/** One less than a rule may have, which leaves room for `NOT_IMPORTED`. */
const MAX_TARGETS = MAX_TARGETS_OF_A_RULE - 1;

export interface Targets {
  ids: string[];
  tellsNobody: boolean;
}

interface Made {
  id: string;
  /** Nothing, for an integration that could not be carried over. */
  fields: Fields | undefined;
  part: Part;
}

/** The destinations that Alertmanager's receivers become. */
export class Receivers {
  readonly ids = new Names();
  readonly #made = new Map<string, Made[]>();
  readonly notImported: string;

  constructor(
    file: Part,
    private readonly report: Report,
  ) {
    this.ids.take('__proto__');
    const receivers = file.get('receivers').items();
    // First those that keep their names, so that no name which we make up takes one of them.
    const kept = new Map<Part, string>();
    for (const receiver of receivers) {
      const name = receiver.get('name').required().text();
      if (integrationsOf(receiver).length <= 1 && destinationIdSchema.safeParse(name).success)
        kept.set(receiver, this.ids.take(name));
    }
    this.notImported = this.ids.take(NOT_IMPORTED);
    for (const receiver of receivers) {
      const name = receiver.get('name');
      if (this.#made.has(name.text())) name.refuse('another receiver has this name');
      this.#made.set(name.text(), this.#make(receiver, kept.get(receiver), file.get('global')));
    }
  }

  targetsOf(name: Part): Targets {
    const made = this.#made.get(name.text()) ?? name.refuse('no receiver has this name');
    const ids = made.map(({ id }) => id);
    return {
      ids: ids.length > MAX_TARGETS ? [...ids.slice(0, MAX_TARGETS), this.notImported] : ids,
      tellsNobody: made[0]?.fields?.service === 'none',
    };
  }

  /**
   * What could not be carried over is a webhook whose secret does not exist. So its alerts show as undelivered, and go
   * to the root's receiver too unless another integration tells of them.
   */
  destinations(root: Part, hasNotImported: boolean): [id: string, fields: Fields][] {
    const tells = ({ fields }: Made): boolean => fields !== undefined && fields.service !== 'none';
    const fallbackId = this.#made.get(root.text())?.find(tells)?.id;
    const standIn = (id: string, what: string, isTold: boolean): Fields => ({
      service: 'generic',
      name: `Not imported: ${what}`,
      format: 'alertmanager',
      url: new Secret(`only if you keep ${id}: the URL of a webhook that takes Alertmanager's body`),
      fallbackId: isTold ? undefined : fallbackId,
    });
    const all = [...this.#made.values()].flatMap((made) =>
      made.map(({ id, fields, part }): [string, Fields] => [
        id,
        fields ?? standIn(id, `${part.name}, line ${part.line}`, made.some(tells)),
      ]),
    );
    return hasNotImported ? [...all, [this.notImported, standIn(this.notImported, 'routes', false)]] : all;
  }

  #make(receiver: Part, kept: string | undefined, global: Part): Made[] {
    const name = receiver.get('name').text();
    const integrations = integrationsOf(receiver);
    const idOf = (suffix: string): string => kept ?? this.ids.take(plainName(name, 'receiver') + suffix);
    const made: Made[] = integrations.map(([kind, part]) => {
      const id = idOf(integrations.length > 1 ? `-${kind}` : '');
      const instead = `Its alerts stay undelivered at ${id} until you replace that`;
      const fields = this.report.attempt(instead, () =>
        checked(part, fieldsOf(kind, part, global, this.report)),
      );
      if (!fields) part.skip();
      return { id, fields, part };
    });
    if (made.length === 0) made.push({ id: idOf(''), fields: { service: 'none' }, part: receiver });
    if (made[0]?.id !== name)
      this.report.add(receiver, `${fit(name, 100)} is now ${made.map(({ id }) => id).join(', ')}`);
    if (made.length > MAX_TARGETS)
      this.report.add(
        receiver,
        `its rules have room for ${MAX_TARGETS} integrations. ${NOT_IMPORTED} stands for the rest`,
      );
    return made;
  }
}

/** Any key that we do not know counts as one, so that its receiver is not taken for one that drops alerts. */
function integrationsOf(receiver: Part): [kind: string, part: Part][] {
  return receiver
    .entries()
    .filter(([key, part]) => key !== 'name' && key !== 'labels' && part.isSet)
    .flatMap(([key, part]) =>
      /^[a-z\d]{1,15}_configs$/.test(key)
        ? part.items().map((item): [string, Part] => [key.replace('_configs', ''), item])
        : [['unknown', part]],
    );
}

function checked(part: Part, fields: Fields): Fields {
  const references = Object.entries(fields).flatMap(([field, value]) =>
    value instanceof Secret
      ? [{ field, secretId: '' }]
      : Object.keys(field === 'headers' && value ? value : {}).map((key) => ({ field, key, secretId: '' })),
  );
  try {
    parseDeclared({ definition: { id: 'id', ...fields }, references });
    return fields;
  } catch (error) {
    throw new Unsupported(part, describeError(error));
  }
}
