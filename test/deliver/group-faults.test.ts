import { describe, expect } from 'vitest';
import { chatScene } from './groups.js';

const ALL = { groupBy: [] };

/** Has DynamoDB refuse writes while a job comes, and for some seconds. */
async function whileWritesFail({ world, say, pass }, title, options, meanwhile = () => pass(3)) {
  world.refuses = (name) => name === 'PutItemCommand';
  await say(title, options).then(() => pass(1));
  await meanwhile();
  world.refuses = () => false;
  await pass(40);
}

describe('a member whose message comes again', () => {
  chatScene('joins its group', ALL, async (stack) => {
    const { tell, requests, named } = stack;
    await tell('F a');
    await whileWritesFail(stack, 'F b');
    expect(requests()).toEqual(['post', 'edit']);
    expect(named()).toEqual(['b', 'a']);
  });

  chatScene('has no resolve of its own, if it was in its group already', ALL, async (stack) => {
    const { chat, tell, requests } = stack;
    await tell('F a');
    await whileWritesFail(stack, 'F a', {}, chat.edit);
    await tell('R a');
    expect(requests().filter((kind) => kind !== 'edit')).toEqual(['post', 'reply']);
  });

  chatScene('stays on its own, if it may have gone out before groupBy was saved', {}, async (stack) => {
    const { edit, tell, taken } = stack;
    await whileWritesFail(stack, 'F a', { to: 'ops' }, () => edit('ops', ALL));
    await tell('R a', { to: 'ops' });
    const said = taken('ops').map(({ payload }) => `${payload.eventId} ${payload.state}`);
    expect([...new Set(said)]).toEqual(['a ALERT', 'a OK']);
  });
});
