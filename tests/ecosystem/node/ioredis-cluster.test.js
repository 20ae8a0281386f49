const assert = require('node:assert/strict');
const { once } = require('node:events');
const { test } = require('node:test');
const { Cluster } = require('ioredis');
const { address, moveSlotOf } = require('./support');

async function connect(t, options) {
  const cluster = new Cluster([address], options);
  t.after(() => cluster.disconnect());
  await once(cluster, 'ready');
  return cluster;
}

test('keys are spread over all shards', async (t) => {
  const cluster = await connect(t, { enableAutoPipelining: true });
  const keys = Array.from({ length: 300 }, (_, i) => `spread:${i}`);
  await Promise.all(keys.map((key) => cluster.set(key, key)));
  assert.deepEqual(await Promise.all(keys.map((key) => cluster.get(key))), keys);
  const parts = await Promise.all(cluster.nodes('master').map((node) => node.keys('spread:*')));
  assert.equal(parts.filter((part) => part.length > 0).length, 3);
  assert.deepEqual(parts.flat().sort(), keys.sort());
});

test('a hash tag lets keys share a transaction and a script', async (t) => {
  const cluster = await connect(t);
  assert.deepEqual(await cluster.multi().set('{t}a', 3).incr('{t}b').exec(), [[null, 'OK'], [null, 1]]);
  cluster.defineCommand('sum', { numberOfKeys: 2, lua: "return redis.call('GET', KEYS[1]) + redis.call('GET', KEYS[2])" });
  assert.equal(await cluster.sum('{t}a', '{t}b'), 4);
  await assert.rejects(cluster.mget('a', 'b'), /CROSSSLOT/);
});

test('a blocked client follows its slot', async (t) => {
  const [waiter, cluster] = [await connect(t), await connect(t)];
  await cluster.set('{m}kept', 'yes');
  const popped = waiter.blpop('{m}list', 0);
  await cluster.ping();
  await moveSlotOf('{m}');
  assert.equal(await cluster.get('{m}kept'), 'yes');
  await cluster.rpush('{m}list', 'x');
  assert.deepEqual(await popped, ['{m}list', 'x']);
});

test('a message reaches a subscriber from every shard', async (t) => {
  const [subscriber, cluster] = [await connect(t), await connect(t)];
  await subscriber.subscribe('news');
  for (const node of cluster.nodes('master')) {
    const [message] = await Promise.all([once(subscriber, 'message'), node.publish('news', node.options.port)]);
    assert.deepEqual(message, ['news', String(node.options.port)]);
  }
});

test('shard channels', async (t) => {
  const [subscriber, cluster] = [await connect(t, { shardedSubscribers: true }), await connect(t)];
  for (const channel of ['a', 'b', 'c']) {
    await subscriber.ssubscribe(channel);
    const [message] = await Promise.all([once(subscriber, 'smessage'), cluster.spublish(channel, 'hello')]);
    assert.deepEqual(message.slice(0, 2), [channel, 'hello']);
  }
});
