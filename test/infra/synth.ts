import { mkdtempSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { App } from 'aws-cdk-lib';

/** An app with the repository's own context, under which CDK's template validation is fatal. */
export function newApp() {
  const { context } = JSON.parse(readFileSync('cdk.json', 'utf8'));
  return new App({
    outdir: mkdtempSync(join(tmpdir(), 'synth-')),
    context: { ...context, 'aws:cdk:disable-asset-staging': true },
  });
}

export function synth(stack) {
  const { template, messages } = stack.node.root.synth().getStackArtifact(stack.artifactId);
  const ofType = (type) => Object.entries(template.Resources).filter(([, { Type }]) => Type === type);
  return {
    template,
    warnings: messages.filter(({ level }) => level === 'warning').map(({ entry }) => entry.data),
    ids: (type) => ofType(type).map(([id]) => id),
    all: (type) => ofType(type).map(([, { Properties }]) => Properties),
    /** The properties of the resource whose logical id is `name` and a hash. */
    one: (name) =>
      Object.entries(template.Resources).find(([id]) => id.slice(0, -8) === name)?.[1].Properties,
  };
}

/** A role's permissions, one for each action and resource. A resource is its logical id without the hash. */
export function permissionsOf({ one }, role) {
  const name = (value) => {
    if (typeof value === 'string') return value;
    if (value['Fn::Join']) return value['Fn::Join'][1].map(name).join('');
    return (value.Ref ?? value['Fn::GetAtt'][0]).replace(/[0-9A-F]{8}$/, '');
  };
  return one(`${role}DefaultPolicy`).PolicyDocument.Statement.flatMap(({ Action, Resource, Condition }) =>
    [Action]
      .flat()
      .flatMap((action) =>
        [Resource].flat().map((resource) => ({ action, resource: name(resource), condition: Condition })),
      ),
  );
}
