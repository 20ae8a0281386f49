const assert = require('node:assert/strict');
const { test } = require('node:test');
const { FlowProducer, Queue, Worker } = require('bullmq');
const { Cluster } = require('ioredis');
const { address, eventually, moveSlotOf } = require('./support');

// Gives a function that makes one of BullMQ's objects. The hash tag in the prefix keeps all their keys in one slot.
function open(t, prefix) {
  const connection = new Cluster([address], { redisOptions: { maxRetriesPerRequest: null } });
  const made = [];
  t.after(async () => {
    for (const thing of made.reverse()) await thing.close();
    connection.disconnect();
  });
  return (Class, ...parameters) => {
    made.push(new Class(...parameters, { connection, prefix }));
    return made.at(-1);
  };
}

test('two workers do each job once while the queue moves to another shard', async (t) => {
  const make = open(t, '{jobs}');
  const queue = make(Queue, 'count');
  const numbers = Array.from({ length: 600 }, (_, i) => i);
  const jobs = numbers.map((n) => ({ name: 'count', data: { n } }));
  const done = [];
  for (let i = 0; i < 2; i++) make(Worker, 'count', async (job) => done.push(job.data.n));
  await queue.addBulk(jobs.slice(0, 500));
  await eventually(() => done.length > 0);
  await moveSlotOf('{jobs}');
  for (const job of jobs.slice(500)) await queue.add(job.name, job.data);
  await eventually(async () => (await queue.getCompletedCount()) === numbers.length);
  assert.deepEqual(done.sort((a, b) => a - b), numbers);
});

test('a parent gets the results of its delayed children', async (t) => {
  const make = open(t, '{flows}');
  let sum;
  make(Worker, 'flow', async (job) => job.data.n ?? (sum = Object.values(await job.getChildrenValues()).reduce((a, b) => a + b)));
  const children = [3, 4].map((n) => ({ name: 'part', queueName: 'flow', data: { n }, opts: { delay: 50 } }));
  await make(FlowProducer).add({ name: 'sum', queueName: 'flow', children });
  await eventually(() => sum);
  assert.equal(sum, 7);
});
