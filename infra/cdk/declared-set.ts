import { CfnOutput, CustomResource, Duration, type IResolvable, Lazy, Stack } from 'aws-cdk-lib';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { Construct } from 'constructs';
import type { DestinationRecord } from '../../functions/contract/api/destination.js';
import type { Inhibition } from '../../functions/contract/api/inhibition.js';
import type { Teams } from '../../functions/contract/api/ownership.js';
import type { DeclaredSource } from '../../functions/contract/api/source.js';
import { OUTPUT_DECLARATIONS, outputName } from '../../functions/contract/stack/environment.js';
import { toProperty } from '../../functions/contract/stack/property.js';

/** One custom resource for all that one stack declares, so that those can name each other in any order. */
export class DeclaredSet extends Construct {
  readonly destinations: DestinationRecord[] = [];
  readonly sources: DeclaredSource[] = [];
  readonly inhibitions: Inhibition[] = [];
  /** The name of its stack, unless that is the construct's own. */
  readonly owner?: string;
  readonly #teams: Teams = { destinations: [], sources: [] };
  readonly #expected = new Map<string, DestinationRecord>();

  constructor(scope: Construct, id: string, provision: IFunction) {
    super(scope, id);
    const { destinations, sources, inhibitions } = this;
    const stack = Stack.of(this);
    // The construct's stack cannot refer to a nested stack's name, which is known only at deployment.
    if (stack !== Stack.of(provision)) this.owner = stack.nested ? stack.node.path : stack.stackName;
    const later = (value: () => object | undefined): string =>
      Lazy.uncachedString({ produce: () => value() && stack.toJsonString(value()) });
    const byId = <T>(all: () => T[], idOf: (one: T) => string): IResolvable =>
      Lazy.uncachedAny({
        produce: () =>
          all().length === 0
            ? undefined
            : toProperty(Object.fromEntries(all().map((one) => [idOf(one), one])), (value) =>
                stack.toJsonString(value),
              ),
      });
    const idOf = ({ definition }: { definition: { id: string } }): string => definition.id;
    new CustomResource(this, 'Resource', {
      resourceType: 'Custom::AlertpostDestinations',
      serviceToken: provision.functionArn,
      // Enough for Lambda's three tries. By default, a function that cannot answer holds the stack for an hour.
      serviceTimeout: Duration.minutes(10),
      properties: {
        Destinations: byId(() => destinations, idOf),
        Sources: byId(() => sources, idOf),
        Inhibitions: byId(
          () => inhibitions,
          ({ id }) => id,
        ),
        Expected: byId(() => [...this.#expected.values()], idOf),
        Teams: later(() => (Object.values(this.#teams).flat().length > 0 ? this.#teams : undefined)),
        Owner: this.owner,
      },
    });
    if (this.node.tryGetContext(OUTPUT_DECLARATIONS))
      new CfnOutput(this, outputName('declarations'), {
        value: later(() => ({ destinations, sources, inhibitions })),
      });
  }

  /** Notes which team's stack declares this id, so that a move there deletes nothing. */
  assign(kind: keyof Teams, id: string, owner: string): void {
    this.#teams[kind].push([id, owner]);
  }

  /** Notes that another stack declares this destination, and may be deployed later. */
  expect({ id, service, teamId, rules }: DestinationRecord['definition']): void {
    this.#expected.set(id, { definition: { id, service, teamId, rules } });
  }
}
