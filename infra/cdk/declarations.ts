import { Annotations, CfnOutput, CustomResource, Lazy, Names, Resource, Stack } from 'aws-cdk-lib';
import type { IRole } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { Construct } from 'constructs';
import type { DestinationRecord } from '../../functions/contract/destination.js';
import { OUTPUT_DECLARATIONS } from '../../functions/contract/environment.js';
import { AlertpostError } from '../../functions/contract/errors.js';
import { parse } from '../../functions/contract/parse.js';
import { referencesOf } from '../../functions/contract/route.js';
import { type DeclaredSource, givenSourceSchema } from '../../functions/contract/source.js';
import { Access } from './access.js';
import type { DestinationProps } from './destination-props.js';
import { toRecord } from './destination-record.js';
import { EXPECTED_SECRET, secretIn } from './secret-field.js';

/** One custom resource for all that one stack declares, so that those can name each other in any order. */
class Part extends Construct {
  readonly records: DestinationRecord[] = [];
  readonly sources: DeclaredSource[] = [];
  readonly #accesses = new Map<IRole, Access>();

  /** `isHome` says that it is in the construct's own stack. */
  constructor(scope: Construct, id: string, provision: IFunction, isHome: boolean) {
    super(scope, id);
    const json = (value: object): string => Stack.of(this).toJsonString(value);
    if (this.node.tryGetContext(OUTPUT_DECLARATIONS))
      new CfnOutput(this, 'Declarations', {
        description: OUTPUT_DECLARATIONS,
        value: Lazy.uncachedString({
          produce: () => json({ destinations: this.records, sources: this.sources }),
        }),
      });
    new CustomResource(this, 'Resource', {
      resourceType: 'Custom::AlertpostDestinations',
      serviceToken: provision.functionArn,
      properties: {
        Destinations: Lazy.uncachedString({ produce: () => json(this.records) }),
        Sources: Lazy.uncachedString({
          produce: () => (this.sources.length > 0 ? json(this.sources) : undefined),
        }),
        Owner: isHome ? undefined : Stack.of(this).stackName,
      },
    });
  }

  accessFor(role: IRole): Access {
    const access = this.#accesses.get(role) ?? new Access(this, role.node.id, role);
    this.#accesses.set(role, access);
    return access;
  }
}

/** The declared destinations and sources, each in the stack where it makes no cycle. */
export class Declarations {
  readonly #scope: Construct;
  readonly #provision: IFunction;
  readonly #parts = new Map<Stack, Part>();

  constructor(scope: Construct, provision: IFunction) {
    this.#scope = scope;
    this.#provision = provision;
    scope.node.addValidation({ validate: () => this.#warnOfStrangers() });
  }

  addDestination(id: string, props: DestinationProps, reader: IRole): void {
    if (this.#partWith(id))
      throw new AlertpostError('invalid_destination', `Invalid destination "${id}": it is declared twice`);
    const { headers, queryParams, rules, fallbackId } = props;
    const named = [fallbackId, ...(Array.isArray(rules) ? rules.flatMap((rule) => rule?.to) : [])];
    const part = this.#partFor(
      [props, headers, queryParams].flatMap((values) => Object.values(values ?? {})),
      named,
    );
    part.records.push(toRecord(id, props, part.accessFor(reader)));
  }

  /** `reader` is to read the token, which it then needs. It returns what stores the source. */
  addSource(
    given: { id: string; to: string; [field: string]: unknown },
    token?: unknown,
    reader?: IRole,
  ): Construct {
    const what = `source "${given.id}"`;
    const refuse = (problem: string): never => {
      throw new AlertpostError('invalid_input', `Invalid ${what}: ${problem}`);
    };
    if (
      [...this.#parts.values()].some(({ sources }) =>
        sources.some(({ definition }) => definition.id === given.id),
      )
    )
      refuse('it is declared twice');
    const definition = parse(givenSourceSchema, given, 'invalid_input', what);
    const part = this.#partFor([token], [given.to]);
    part.sources.push({
      definition,
      token: reader && (part.accessFor(reader).referTo(token) ?? refuse(`token: ${EXPECTED_SECRET}`)),
    });
    return part;
  }

  #partWith(id: string | undefined): Part | undefined {
    return [...this.#parts.values()].find(({ records }) =>
      records.some(({ definition }) => definition.id === id),
    );
  }

  /**
   * A stack that is made after ours may depend on ours, which then cannot refer to its secrets. So what uses such a
   * stack's resources, or names a destination that does, is declared there.
   */
  #partFor(values: readonly unknown[], named: readonly (string | undefined)[]): Part {
    const home = Stack.of(this.#scope);
    const resources = values
      .map((value) => secretIn(value)?.secret ?? value)
      .filter((value) => Construct.isConstruct(value) && Resource.isOwnedResource(value));
    const stacks = [...(resources as Construct[]), ...named.flatMap((id) => this.#partWith(id) ?? [])].map(
      Stack.of,
    );
    const order = home.node.scope?.node.children ?? [];
    const stack = stacks.reduce(
      (latest, one) => (order.indexOf(one) > order.indexOf(latest) ? one : latest),
      home,
    );
    const part =
      this.#parts.get(stack) ??
      (stack === home
        ? new Part(this.#scope, 'Destinations', this.#provision, true)
        : new Part(stack, `Alertpost${Names.uniqueId(this.#scope)}`, this.#provision, false));
    this.#parts.set(stack, part);
    // What it names must be stored first.
    for (const other of stacks) if (other !== stack && this.#parts.has(other)) stack.addDependency(other);
    return part;
  }

  #warnOfStrangers(): string[] {
    for (const part of this.#parts.values()) {
      const mentions = [
        ...part.records.flatMap(({ definition }) =>
          referencesOf(definition).map((one) => ({ ...one, user: definition.id })),
        ),
        ...part.sources.map(({ definition }) => ({ field: 'to', id: definition.to, user: definition.id })),
      ];
      for (const { field, id, user } of mentions.filter((mention) => !this.#partWith(mention.id)))
        Annotations.of(part).addWarningV2(
          `alertpost:undeclared:${user}:${id}`,
          `The ${field} of "${user}" names "${id}", which nobody declares. Unless it has been saved with putDestination, the deployment will fail.`,
        );
    }
    return [];
  }
}
