const assert = require('node:assert/strict');
const { test } = require('node:test');
const { createClient, WatchError } = require('redis');
const { address, eventually } = require('./support');

async function connect(t, options) {
  const client = await createClient({ socket: address, ...options }).connect();
  t.after(() => client.destroy());
  return client;
}

for (const RESP of [2, 3]) {
  test(`replies become typed values in RESP${RESP}`, async (t) => {
    const redis = await connect(t, { RESP });
    await redis.flushAll();
    await redis.multi().hSet('user', { name: 'ann' }).zAdd('rank', { score: 2.5, value: 'ann' }).exec();
    assert.deepEqual({ ...(await redis.hGetAll('user')) }, { name: 'ann' });
    assert.deepEqual(await redis.hExpire('user', ['name', 'age'], 60), [1, -2]);
    assert.deepEqual(await redis.zRangeWithScores('rank', 0, -1), [{ value: 'ann', score: 2.5 }]);
    await redis.xGroupCreate('log', 'readers', '0', { MKSTREAM: true });
    await redis.xAdd('log', '*', { level: 'info' });
    assert.equal((await redis.xInfoGroups('log'))[0].lag, 1);
    assert.equal((await redis.clientInfo()).resp, RESP);
    const keys = [];
    for await (const batch of redis.scanIterator()) keys.push(...batch);
    assert.deepEqual(keys.sort(), ['log', 'rank', 'user']);
  });

  test(`two clients watch, block and subscribe in RESP${RESP}`, async (t) => {
    const [redis, other] = [await connect(t, { RESP }), await connect(t, { RESP })];
    await redis.watch('seat');
    await other.set('seat', 'taken');
    await assert.rejects(redis.multi().set('seat', 'mine').exec(), WatchError);

    const [popped] = await Promise.all([redis.blPop('inbox', 0), other.rPush('inbox', 'letter')]);
    assert.deepEqual(popped, { key: 'inbox', element: 'letter' });

    const messages = [];
    await redis.subscribe('news', (message) => messages.push(message));
    await other.publish('news', 'rain');
    await eventually(() => messages.length > 0);
    assert.deepEqual(messages, ['rain']);
  });
}

test('the client-side cache is used until the key changes', async (t) => {
  const [redis, other] = [await connect(t, { RESP: 3, clientSideCache: { maxEntries: 10 } }), await connect(t)];
  await other.set('price', '1');
  assert.deepEqual([await redis.get('price'), await redis.get('price')], ['1', '1']);
  assert.equal(redis.clientSideCache.stats().hitCount, 1);
  await other.set('price', '2');
  await eventually(async () => (await redis.get('price')) === '2');
});

test('a user logs in and is held to its keys', async (t) => {
  await (await connect(t)).aclSetUser('shop', ['on', '>secret', '~shop:*', '+@all']);
  const shop = await connect(t, { username: 'shop', password: 'secret' });
  assert.equal(await shop.set('shop:1', 'x'), 'OK');
  await assert.rejects(shop.get('bank:1'), /NOPERM/);
});

for (const RESP of [2, 3]) {
  test(`JSON, filters and vector sets work in RESP${RESP}`, async (t) => {
    const redis = await connect(t, { RESP });
    await redis.flushAll();
    await redis.json.set('cart', '$', { owner: 'ann', items: [{ name: 'tea', count: 1 }] });
    await redis.json.arrAppend('cart', '$.items', { name: 'jam', count: 3 });
    await redis.json.numIncrBy('cart', '$.items[0].count', 1);
    assert.deepEqual(await redis.json.get('cart', { path: '$.items[?(@.count < 3)].name' }), ['tea']);

    await redis.bf.reserve('seen', 0.001, 1000);
    assert.deepEqual(await redis.bf.mAdd('seen', ['a', 'b', 'a']), [true, true, false]);
    assert.equal(await redis.bf.exists('seen', 'c'), false);
    await redis.cf.add('recent', 'a');
    assert.equal(await redis.cf.del('recent', 'a'), true);
    await redis.cms.initByDim('counts', 100, 5);
    await redis.cms.incrBy('counts', { item: 'a', incrementBy: 4 });
    assert.deepEqual(await redis.cms.query('counts', ['a']), [4]);
    await redis.topK.reserve('top', 2);
    await redis.topK.add('top', ['a', 'a', 'b']);
    assert.deepEqual(await redis.topK.list('top'), ['a', 'b']);
    await redis.tDigest.create('latency');
    await redis.tDigest.add('latency', [1, 2, 3]);
    assert.deepEqual(await redis.tDigest.quantile('latency', [0.5]), [2]);

    await redis.vAdd('places', [1, 0], 'east');
    await redis.vAdd('places', [0, 1], 'north');
    assert.deepEqual(await redis.vSim('places', [0.9, 0.1]), ['east', 'north']);
    assert.equal((await redis.vInfo('places')).size, 2);
  });
}
