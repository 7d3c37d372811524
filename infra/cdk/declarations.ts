import { Annotations, AspectPriority, Aspects, Names, Stack } from 'aws-cdk-lib';
import type { IRole } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { Construct, IConstruct } from 'constructs';
import type { DestinationRecord } from '../../functions/contract/api/destination.js';
import { AlertpostError } from '../../functions/contract/api/errors.js';
import { inhibitionSchema, MAX_INHIBITIONS } from '../../functions/contract/api/inhibition.js';
import { parse } from '../../functions/contract/api/parse.js';
import { referencesOf, rulesOf } from '../../functions/contract/api/route.js';
import { givenSourceSchema } from '../../functions/contract/api/source.js';
import { unreachableRules } from '../../functions/contract/api/unreachable.js';
import { Access } from './access.js';
import { DeclaredSet } from './declared-set.js';
import type { DestinationProps } from './destination-props.js';
import { toRecord } from './destination-record.js';
import type { InhibitionProps } from './inhibition-props.js';
import { EXPECTED_SECRET, secretIn } from './secret-field.js';
import type { TeamStacks } from './team-stacks.js';

interface Declaration {
  id: string;
  /** The destinations that it sends to. */
  named: { field: string; id: string }[];
  /** The role that uses its secrets and its topic. */
  reader?: IRole;
  secrets: ISecret[];
  topic?: ITopic;
  /** On a destination. */
  definition?: DestinationRecord['definition'];
  addTo(set: DeclaredSet): void;
}

/** The declared destinations and sources. Each goes into the stack where it makes no cycle, which synthesis settles. */
export class Declarations {
  /** Those of the construct's own stack. */
  readonly home: DeclaredSet;
  readonly #scope: Construct;
  readonly #provision: IFunction;
  readonly #teams: TeamStacks;
  readonly #destinations = new Map<string, Declaration>();
  readonly #sources = new Map<string, Declaration>();
  readonly #placed = new Set<Declaration>();
  readonly #sets = new Map<Stack, DeclaredSet>();
  readonly #accesses = new Map<IRole, Access>();

  constructor(scope: Construct, provision: IFunction, teams: TeamStacks) {
    this.#scope = scope;
    this.#provision = provision;
    this.#teams = teams;
    this.home = new DeclaredSet(scope, 'Destinations', provision);
    this.#sets.set(Stack.of(scope), this.home);
    const visit = (node: IConstruct): void => {
      if (node === scope)
        for (const one of [...this.#destinations.values(), ...this.#sources.values()]) this.#place(one);
    };
    Aspects.of(scope).add({ visit }, { priority: AspectPriority.MUTATING });
  }

  addDestination(id: string, props: DestinationProps, reader: IRole): void {
    if (this.#destinations.has(id))
      throw new AlertpostError('invalid_destination', `Invalid destination "${id}": it is declared twice`);
    const { record, ...used } = toRecord(id, props, Stack.of(this.#scope));
    for (const [index, warning] of unreachableRules(rulesOf(record.definition)).entries())
      Annotations.of(this.#scope).addWarningV2(
        `alertpost:unreachable:${id}:${index}`,
        `In the route "${id}", ${warning}.`,
      );
    this.#destinations.set(id, {
      id,
      definition: record.definition,
      named: referencesOf(record.definition),
      reader,
      ...used,
      addTo: (set) => set.destinations.push(record),
    });
  }

  /** `reader` is to read the token, which it then needs. */
  addSource(
    given: { id: string; to: string; [field: string]: unknown },
    token?: unknown,
    reader?: IRole,
  ): void {
    const { id, to } = given;
    const refuse = (problem: string): never => {
      throw new AlertpostError('invalid_input', `Invalid source "${id}": ${problem}`);
    };
    if (this.#sources.has(id)) refuse('it is declared twice');
    const definition = parse(givenSourceSchema, given, 'invalid_input', `source "${id}"`);
    const found = reader && (secretIn(token, Stack.of(this.#scope)) ?? refuse(`token: ${EXPECTED_SECRET}`));
    this.#sources.set(id, {
      id,
      named: [{ field: 'to', id: to }],
      reader,
      secrets: found ? [found.secret] : [],
      addTo: (set) => set.sources.push({ definition, token: found?.reference }),
    });
  }

  /** It uses nothing of a team's, so it is always in the construct's own stack. */
  addInhibition(id: string, props: InhibitionProps): void {
    const { inhibitions } = this.home;
    const refuse = (problem: string): never => {
      throw new AlertpostError('invalid_input', `Invalid inhibition "${id}": ${problem}`);
    };
    if (inhibitions.some((one) => one.id === id)) refuse('it is declared twice');
    if (inhibitions.length >= MAX_INHIBITIONS) refuse(`there can be ${MAX_INHIBITIONS} at most`);
    inhibitions.push(parse(inhibitionSchema, { ...props, id }, 'invalid_input', `inhibition "${id}"`));
  }

  #place(declaration: Declaration): void {
    if (this.#placed.has(declaration)) return;
    this.#placed.add(declaration);
    const { id: user, named, reader, secrets, topic } = declaration;
    const stack = this.#stackOf(declaration);
    const set =
      this.#sets.get(stack) ??
      new DeclaredSet(stack, `Alertpost${Names.uniqueId(this.#scope)}`, this.#provision);
    this.#sets.set(stack, set);
    declaration.addTo(set);
    if (set.owner) this.home.assign(declaration.definition ? 'destinations' : 'sources', user, set.owner);
    for (const { field, id } of named) {
      const other = this.#destinations.get(id);
      if (!other?.definition)
        Annotations.of(set).addWarningV2(
          `alertpost:undeclared:${user}:${id}`,
          `The ${field} of "${user}" names "${id}", which nobody declares. Unless it has been saved with putDestination, the deployment will fail.`,
        );
      else if (this.#stackOf(other) !== stack) set.expect(other.definition);
    }
    if (!reader) return;
    const access = this.#accesses.get(reader) ?? new Access(this.#scope, reader, this.#teams);
    this.#accesses.set(reader, access);
    for (const secret of secrets) access.allowSecret(secret);
    if (topic) access.allowTopic(topic);
    set.node.addDependency(
      ...access.prerequisitesIn(stack),
      ...secrets.filter((secret) => this.#teams.ownerOf(secret)),
    );
  }

  /** What it names has no say in this, or naming a team's destination would move a live route or source. */
  #stackOf({ secrets, topic }: Declaration): Stack {
    const owners = [...secrets, ...(topic ? [topic] : [])].flatMap((one) => this.#teams.ownerOf(one) ?? []);
    return owners[0] ?? Stack.of(this.#scope);
  }
}
