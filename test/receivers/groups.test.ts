import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { fitMembers } from '../../functions/receivers/text/member-list.js';
import { membersOf } from '../../functions/receivers/text/members.js';
import { job } from '../support/jobs.js';
import { anyJob } from './support/any-job.js';
import { alertOf, deadNode, groupJob, podAlert, podName, range } from './support/groups.js';
import { startMailServer } from './support/mail-server.js';
import { sender } from './support/send.js';
import { startVendor, VENDORS } from './vendors/index.js';

const RESOLVED = { isResolved: true };
const NEW = { isNew: true };
const MARKUP = '<!channel> @channel <@U1> <users/all> <b>a</b> [click](https://example.com)';
const FOR_PEOPLE = Object.keys(VENDORS).filter((name) => name !== 'generic');
const WORDED = FOR_PEOPLE.filter((name) => VENDORS[name]().mention || name === 'sns');

const pods = (count, state) => range(count, (n) => podAlert(n, state));
/** 5,000 fire, of which the job lists 100, and 30 have resolved. */
const storm = () =>
  groupJob([...pods(100), ...range(30, (n) => podAlert(6000 + n, RESOLVED))], { firing: 5000 });
const listOf = (input, limit = 3000, options = {}) => fitMembers(membersOf(input), limit, options);
const plain = (id, message, rest) =>
  job(id, 'ALERT', { message: { body: '', startTime: 0, ...message }, ...rest });

/** How many members each heading of a list counts, and how many stand under it, by name or in "and N more". */
function tallyOf(text) {
  const number = (digits = '0') => Number(digits.replaceAll(',', ''));
  return text
    .split(/^(?=[\d,]+ (?:new|still|firing|resolved))/m)
    .filter((part) => /^\d/.test(part))
    .map((part) => {
      const named = part.match(/^ *- pod=checkout-api-\w+-x\d+z, namespace=(shop|search)$/gm)?.length ?? 0;
      const [counted, more] = [/^[\d,]+/.exec(part)[0], /^- and ([\d,]+) more$/m.exec(part)?.[1]].map((one) =>
        number(one),
      );
      return { counted, named, isComplete: named === 0 || named + more === counted };
    });
}

async function start(name, fields = {}) {
  const vendor = await startVendor(name);
  const send = sender({ ...vendor.destination, ...fields });
  /** What a person sees of the last request, and all the requests as one text. */
  const show = async (input, form = {}) => {
    vendor.requests.length = 0;
    expect(await send(input, {}, form)).toMatchObject({ kind: 'delivered' });
    const texts = vendor.requests.map(({ body }) =>
      name === 'sns' ? [...new URLSearchParams(body).values()].join() : body,
    );
    return texts.join('\n');
  };
  return { vendor, send, show };
}

describe('the list of members', () => {
  it('says once what they share, and names each by what is its own', () => {
    const input = groupJob(pods(2), { groupLabels: { alertname: 'KubePodNotReady', cluster: 'eu-1' } });
    expect(input).toMatchObject({
      group: 'cluster=eu-1',
      message: {
        title: '2 alerts: KubePodNotReady: Pod has been in a non-ready state for more than 15 minutes.',
        body: '2 firing',
      },
    });
    expect(listOf(input).split('\n')).toEqual([
      'Runbook: https://runbooks.example.com/kubepodnotready',
      '',
      '2 firing:',
      `- pod=${podName(0)}, namespace=search`,
      `  Pod search/${podName(0)} has been in a non-ready state for longer than 15 minutes.`,
      `- pod=${podName(1)}, namespace=shop`,
      `  Pod shop/${podName(1)} has been in a non-ready state for longer than 15 minutes.`,
    ]);
  });

  it.each(['critical', 'warning'])(
    'leads with a %s cause and its runbook, though it is the oldest',
    (severity) => {
      const input = groupJob(deadNode({}, severity));
      expect(input.message).toMatchObject({
        title: '41 alerts: NodeDown, HighErrorRate, TargetDown and others',
        link: expect.stringContaining('NodeDown'),
      });
      const note = severity === 'critical' ? 'critical, ' : '';
      expect(listOf(input, 700).split('\n').slice(0, 4)).toEqual([
        '41 firing:',
        `- NodeDown: Node is unreachable. (${note}instance=10.0.0.7:9100)`,
        '  node-7 has not answered for 2 minutes.',
        '  Runbook: https://runbooks.example.com/nodedown',
      ]);
      for (const kind of ['HighErrorRate', 'TargetDown', 'KubePodNotReady'])
        expect(listOf(input, 700)).toContain(kind);
    },
  );

  it('leads a resolve with the cause too, though that resolved first', () => {
    expect(listOf(groupJob(deadNode(RESOLVED).reverse()))).toMatch(/^41 resolved:\n- NodeDown/);
  });

  it('gives a title once, with what its members agree in', () => {
    expect(listOf(groupJob(deadNode()))).toMatch(
      /^- TargetDown: One or more targets are unreachable. \(warning, namespace=shop\)\n.*targetdown\n( {2}- job=exporter-\d\n){8}/m,
    );
  });

  it('names every more severe member before any other', () => {
    const warnings = range(20, (n) => alertOf(`Other${n}`, {}, {}));
    const list = listOf(
      groupJob([...warnings, ...range(30, (n) => podAlert(n, {}, { severity: 'critical' }))]),
      1000,
    );
    expect(list).toContain(podName(5));
    expect(list).not.toContain('Other');
  });

  it('says that there may be other names than those that the job lists', () => {
    expect(groupJob([...pods(100), alertOf('Late', {}, {}, { age: 999 })]).message.title).toBe(
      '101 alerts: KubePodNotReady and others',
    );
  });

  it.each([
    [
      'a label after many that agree',
      (n) => ({ message: { labels: { a: '1', b: '2', c: '3', d: '4', z: `x${n}` } } }),
      /z=x\d/g,
    ],
    ["the job's group", (n) => ({ group: `web-${n}` }), /- web-\d/g],
    ['a hash, where nothing else does', () => ({}), /- #[\da-f]{6}/g],
    [
      'a hash, where a long value is cut',
      (n) => ({ message: { labels: { a: `${'x'.repeat(200)}${n}` } } }),
      /- #[\da-f]{6}/g,
    ],
  ])('tells members apart by %s', (_, fieldsOf, pattern) => {
    const alike = range(3, (n) => job(`e${n}`, 'ALERT', fieldsOf(n)));
    expect(new Set(listOf(groupJob([...alike, plain('other', { title: 'Disk' })])).match(pattern)).size).toBe(
      3,
    );
  });

  it('shows the title of a resolved member where that says more', () => {
    const gone = podAlert(2, RESOLVED);
    gone.message.title += ' (no longer listed)';
    expect(listOf(groupJob([...pods(2), gone]))).toMatch(
      /\n\n1 resolved:\n- Pod has .* \(no longer listed\) \(pod=.*x2z, namespace=shop\)$/,
    );
  });

  it('puts the new ones first, and counts those that the job does not list', () => {
    const members = [
      ...pods(3),
      podAlert(50, NEW),
      podAlert(51, { ...NEW, ...RESOLVED }),
      podAlert(52, RESOLVED),
    ];
    const list = listOf(groupJob(members, { firing: 500 }), 3000, { joined: 12, isBrief: true });
    expect(list.replace(/pod=.*-(x\d+z).*/g, '$1').replaceAll('\n', ' ')).toBe(
      '11 new: - x50z - and 10 more 489 still firing: - x0z - x1z - x2z - and 486 more 1 new and already resolved: - x51z 1 resolved: - x52z',
    );
  });

  it('calls no member new that is listed as old, whatever the count says', () => {
    const input = groupJob([podAlert(1, NEW), podAlert(2), podAlert(3, RESOLVED)]);
    expect(listOf(input, 3000, { joined: 5 }).match(/^\d.*/gm)).toEqual([
      '1 new:',
      '1 still firing:',
      '1 resolved:',
    ]);
  });

  it('fills any room with whole lines, and accounts for every member', () => {
    const members = membersOf(storm());
    for (let limit = 40; limit < 7000; limit += 97) {
      const list = fitMembers(members, limit);
      expect([list.length <= limit, limit - list.length < 120]).toEqual([true, true]);
      expect(tallyOf(list)).toMatchObject([5000, 30].map((counted) => ({ counted, isComplete: true })));
    }
  });

  it('keeps a mark in one member from pairing with one in another', () => {
    const seen = [];
    listOf(groupJob([plain('a', { title: 'a ```' }), plain('b', { title: '``` b' })]), 3000, {
      encode: (text) => seen.push(text) && text,
    });
    expect(seen.filter((text) => text.includes('```'))).toEqual(['- a ```', '- ``` b']);
  });
});

describe.each(FOR_PEOPLE)('%s', (name) => {
  const { mention } = VENDORS[name]();

  it('shows a group of one as the lone alert', async () => {
    const crowded = Object.fromEntries([...'abcdefghij'].map((label) => [label, label.repeat(120)]));
    const seen = [];
    for (const wrap of [(one) => one, (one) => groupJob([one])]) {
      const { vendor, show } = await start(name);
      await show(wrap(podAlert(1, {}, crowded)));
      const { key: _, ...shown } = vendor.shown();
      seen.push(shown);
    }
    expect(seen[1]).toEqual(seen[0]);
  });

  it('names a dead node and all its symptoms, when they fire and when they resolve', async () => {
    const { show } = await start(name);
    for (const state of [{}, RESOLVED]) {
      const text = await show(groupJob(deadNode(state), { groupLabels: { node: 'node-7' } }));
      expect(text).toContain('41 alerts: NodeDown');
      expect(text).toContain(state.isResolved ? '41 resolved:' : 'node=node-7');
      expect(new Set(text.match(/x\d+z|exporter-\d|svc-\d|Node is unreachable/g)).size).toBe(41);
    }
  });

  it('names as many of 5,000 as fit, and some that have resolved, and counts the rest', async () => {
    const { vendor, show } = await start(name);
    await show(storm());
    const [firing, resolved] = tallyOf(vendor.shown().body);
    expect([firing, resolved]).toMatchObject([5000, 30].map((counted) => ({ counted, isComplete: true })));
    const least = { slack: 40, discord: 55, telegram: 55, googlechat: 65 }[VENDORS[name]().service] ?? 100;
    expect([firing.named >= least, resolved.named >= 10]).toEqual([true, true]);
  });

  it('makes a valid request of any group', async () => {
    const { show } = await start(name, mention && { mention });
    const members = fc.array(anyJob, { minLength: 2, maxLength: 4 });
    const property = fc.asyncProperty(members, fc.constantFrom('new', 'reminder'), async (inputs, change) => {
      const listed = inputs.map((one, n) => ({
        ...one,
        isNew: n === 1 || undefined,
        message: { ...one.message, body: one.message.body.slice(0, 1000), state: n < 2 ? 'ALERT' : 'OK' },
      }));
      await show(groupJob(listed), { change });
      if (mention) await show(groupJob(listed), { change, isPlain: true });
    });
    await fc.assert(property, { seed: Number(process.env.SEED ?? 5), numRuns: 15, endOnFailure: true });
  });

  it('says in a reminder that it is still firing, or which members are new', async () => {
    const { show } = await start(name, mention && { mention, mentionFrom: 'warning' });
    const pings = (text) => (mention ?? []).every((one) => text.includes(JSON.stringify(one).slice(1, -1)));
    await show(job());
    const lone = await show(job(), { change: 'reminder' });
    await show(groupJob(pods(3)));
    const still = await show(groupJob(pods(3)), { change: 'reminder' });
    const more = await show(groupJob([...pods(3), podAlert(9, NEW)]), { change: 'reminder' });
    expect(lone).toContain('Still firing: CPU high');
    expect(still).toContain('Still firing: 3 alerts');
    expect(more).toMatch(/1 new, 4 alerts.*1 new:\\+n- pod=checkout-api-\w+-x9z/s);
    expect([lone, still, more].map(pings)).toEqual([true, true, true]);
  });

  it.runIf(mention)("keeps members' text as text, also with trustMarkup", async () => {
    const member = (id) =>
      job(id, 'ALERT', {
        message: { title: `${id} ${MARKUP}`, body: `${id} ${MARKUP}`, labels: { a: id + MARKUP } },
      });
    const input = groupJob([member('a'), { ...member('b'), isNew: true }]);
    for (const bodyTemplate of [undefined, 'See {{body}}', '{{#each alerts}}{{title}} {{body}}{{/each}}']) {
      const { vendor, show, send } = await start(name, { trustMarkup: true, bodyTemplate });
      const forms = [await show(input), await show(input, { change: 'reminder' })];
      await send.digest([input]);
      const sent = [...forms, vendor.requests.at(-1).body].join().replace(/"thread_name":"[^"]*"/g, '');
      expect(sent).toContain('click');
      if (name !== 'teams') expect(sent).not.toMatch(/<!channel|<@U1|<users|<b>a/);
      else if (!bodyTemplate) expect(sent).not.toContain('"TextBlock"');
      // Slack finds a bare @channel in a block that is not verbatim.
      expect(sent).not.toMatch(/@channel[^"]*","verbatim":false/);
    }
  });

  it.runIf(mention)('counts and names members in the plain form, and in a digest', async () => {
    const { vendor, show, send } = await start(name);
    const forms = [await show(storm(), { isPlain: true })];
    await send.digest([storm(), job()]);
    for (const form of [...forms, vendor.requests.at(-1).body])
      expect(form).toMatch(
        /(?=.*cluster.{1,2}eu-1).*5,000 alerts.*5,000 firing:.*x0z.*- and 4,9\d\d more\\n.*30 resolved:.*x6000z/,
      );
  });
});

describe.each(WORDED)("%s, in a destination's own words,", (name) => {
  const bodyOf = async (fields, input) => {
    const { vendor, show } = await start(name, fields);
    await show(input);
    return vendor.shown().body;
  };

  it.each(['Before\n{{body}}\nAfter', 'Before'])(
    'has the list, in whole lines, with %j',
    async (bodyTemplate) => {
      const body = await bodyOf({ bodyTemplate, titleTemplate: '{{labels.cluster}}' }, storm());
      expect(body).toMatch(bodyTemplate.endsWith('After') ? /^Before\n.*\nAfter$/s : /^Before\n\n/);
      expect(tallyOf(body)).toMatchObject([5000, 30].map((counted) => ({ counted, isComplete: true })));
    },
  );

  it("has a template's own list, of a lone alert too, unless that is too long", async () => {
    const bodyTemplate = '{{#each alerts}}{{labels.pod}} is {{state}}; {{/each}}{{truncatedAlerts}} more';
    expect(await bodyOf({ bodyTemplate }, podAlert(1))).toBe(`${podName(1)} is ALERT; 0 more`);
    expect(
      await bodyOf({ bodyTemplate }, groupJob([podAlert(1), podAlert(2, RESOLVED)], { firing: 9 })),
    ).toBe(`${podName(1)} is ALERT; ${podName(2)} is OK; 8 more`);
    const long = `{{#each alerts}}${'word '.repeat(200)}{{/each}}`;
    expect(await bodyOf({ bodyTemplate: long }, storm())).toContain('5,000 firing:');
  });

  it('names members by showLabels, and by another label where those do not tell them apart', async () => {
    const body = await bodyOf({ showLabels: ['namespace'] }, groupJob(pods(3)));
    expect(body.match(/^- .*/gm)).toEqual([
      '- namespace=search',
      `- namespace=shop, pod=${podName(1)}`,
      `- namespace=shop, pod=${podName(2)}`,
    ]);
  });
});

describe.each([
  ['slackBot', ({ url }) => url.endsWith('chat.update')],
  ['discord', ({ method }) => method === 'PATCH'],
])('%s, which edits,', (name, isEdit) => {
  it('keeps its message current for a reminder, and then tells the channel the news alone', async () => {
    const { vendor, show } = await start(name, name === 'discord' && { editInPlace: true });
    await show(groupJob(pods(3)));
    await show(groupJob([...pods(3), podAlert(9, NEW)]), { change: 'reminder' });
    const [edit, news] = vendor.requests;
    expect(vendor.requests.map(isEdit)).toEqual([true, false]);
    expect(edit.body).toMatch(/\[FIRING\] 4 alerts.*4 firing:/);
    expect(news.body.match(/x\d+z/g)).toEqual(['x9z']);
    if (name === 'slackBot')
      expect(news.json).toMatchObject({ reply_broadcast: true, thread_ts: edit.json.ts });
  });

  it('goes on editing after an edit that tells nobody, also one whose message was gone', async () => {
    const { vendor, show } = await start(name);
    await show(groupJob(pods(2)));
    for (const answer of [vendor.model.answer, () => 404, vendor.model.answer]) {
      vendor.answer = answer;
      expect(await show(groupJob(pods(3)), { isEditOnly: true })).toContain('3 firing:');
      expect(vendor.requests.map(isEdit)).toEqual([true]);
    }
  });
});

it('keeps the thread of a service that cannot edit, over an edit that tells nobody', async () => {
  const { vendor, show } = await start('telegram');
  await show(groupJob(pods(2)));
  expect(await show(groupJob(pods(3)), { isEditOnly: true })).toBe('');
  await show(groupJob(pods(3, RESOLVED)));
  expect(vendor.requests[0].json.reply_parameters.message_id).toBe(1);
});

it('fits an SMS, in the characters that cost least', async () => {
  const { vendor, show } = await start('sns');
  await show(storm());
  const { sms } = JSON.parse(new URLSearchParams(vendor.requests[0].body).get('Message'));
  expect(sms).toMatch(/^\[FIRING\] 5,000 alerts: [\n -_a-~]{400,575}$/);
  expect(tallyOf(sms).map(({ named, isComplete }) => named > 0 && isComplete)).toEqual([true, true]);
});

it("gives an e-mail every member's body", async () => {
  const server = await startMailServer();
  await sender(server.destination)(groupJob(deadNode(), { groupLabels: { node: 'node-7' } }));
  const [{ headers, text }] = server.mails;
  expect(headers.subject).toBe(
    '[FIRING] 41 alerts: NodeDown, HighErrorRate, TargetDown and others (node=node-7, cluster=eu-1)',
  );
  expect(text.match(/for longer than 15 minutes/g)).toHaveLength(28);
});

describe('a generic webhook', () => {
  const input = () =>
    groupJob([podAlert(1), podAlert(2, RESOLVED)], { groupLabels: { cluster: 'eu-1' }, firing: 600 });
  const sent = async (one, fields) => JSON.parse(await (await start('generic', fields)).show(one));

  it("has each member as a lone alert's body, and only for a group", async () => {
    const lone = await Promise.all([podAlert(1), podAlert(2, RESOLVED)].map((one) => sent(one)));
    const body = await sent(input());
    expect(body).toMatchObject({
      groupLabels: { cluster: 'eu-1' },
      truncatedAlerts: 599,
      body: expect.stringContaining(podName(1)),
    });
    expect(body.alerts).toEqual(lone.map((one) => ({ ...one, notificationId: body.notificationId })));
    expect(lone[0]).not.toHaveProperty('alerts');
  });

  it('gives a template the same, with the annotations', async () => {
    const { url, requests } = await startVendor('generic');
    const each = '{{#each alerts}}{{#if @index}},{{/if}}"{{state}} {{annotations.runbook_url}}"{{/each}}';
    await sender({ url, body: `["{{groupLabels.cluster}}", {{truncatedAlerts}}, ${each}]` })(input());
    const runbook = 'https://runbooks.example.com/kubepodnotready';
    expect(requests[0].json).toEqual(['eu-1', 599, `ALERT ${runbook}`, `OK ${runbook}`]);
  });

  it('refuses a template that only a group would break', async () => {
    const { send } = await start('generic', { body: '[{{#each alerts}}"{{title}}"{{/each}}]' });
    await expect(send()).rejects.toThrow('body: the template gives invalid JSON');
  });
});
