const assert = require('node:assert/strict');
const { test } = require('node:test');
const { createCluster } = require('redis');
const { address, eventually, moveSlotOf } = require('./support');

async function connect(t, options) {
  const cluster = createCluster({ rootNodes: [{ socket: address }], ...options });
  t.after(() => cluster.destroy());
  await cluster.connect();
  return cluster;
}

for (const RESP of [2, 3]) {
  test(`keys are spread over all shards, with RESP${RESP}`, async (t) => {
    const cluster = await connect(t, { RESP });
    const keys = Array.from({ length: 300 }, (_, i) => `spread${RESP}:${i}`);
    await Promise.all(keys.map((key) => cluster.set(key, key)));
    assert.deepEqual(await Promise.all(keys.map((key) => cluster.get(key))), keys);
    assert.equal(cluster.masters.length, 3);
    for (const node of cluster.masters) assert.ok((await (await cluster.nodeClient(node)).dbSize()) > 0);
  });
}

test('a hash tag lets keys share a transaction and a script', async (t) => {
  const cluster = await connect(t);
  assert.deepEqual(await cluster.multi().set('{t}a', '3').incr('{t}b').exec(), ['OK', 1]);
  const sum = "return redis.call('GET', KEYS[1]) + redis.call('GET', KEYS[2])";
  assert.equal(await cluster.eval(sum, { keys: ['{t}a', '{t}b'] }), 4);
  await assert.rejects(cluster.rename('a', 'b'), /CROSSSLOT/);
});

test('the client follows a slot that has moved', async (t) => {
  const cluster = await connect(t);
  await cluster.hSet('cart', 'tea', '2');
  await moveSlotOf('cart');
  assert.equal(await cluster.hIncrBy('cart', 'tea', 1), 3);
});

test('a message reaches a subscriber from every shard', async (t) => {
  const cluster = await connect(t);
  const heard = [];
  await cluster.subscribe('news', (message) => heard.push(message));
  for (const node of cluster.masters) await (await cluster.nodeClient(node)).publish('news', node.id);
  await eventually(() => heard.length === 3);
});

test('a shard subscriber follows its slot', async (t) => {
  const cluster = await connect(t);
  const heard = new Set();
  await cluster.sSubscribe('orders', (message) => heard.add(message));
  await cluster.sPublish('orders', 'before');
  await eventually(() => heard.has('before'));
  await moveSlotOf('orders');
  await eventually(() => cluster.sPublish('orders', 'after'));
  await eventually(() => heard.has('after'));
});
