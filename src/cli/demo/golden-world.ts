// A shop's support assistant. It finds the fact that a question is about, and words its answer differently each time.
import { fractionOf, sha256 } from '../../evidence/digest.ts';

interface Fact {
  segment: string;
  question: string;
  /** The word of a question that leads to this fact. */
  topic: string;
  answer: string;
}

const FACTS: Fact[] = [
  ['billing', 'When is my invoice due?', 'invoice', 'within 14 days'],
  ['billing', 'Which cards can I pay with?', 'cards', 'Visa or Mastercard'],
  ['billing', 'What is the fee for a late payment?', 'late', '5 euros'],
  ['billing', 'How long is a voucher valid?', 'voucher', 'three years'],
  ['returns', 'How long do I have to ask for a refund?', 'refund', '30 days'],
  ['returns', 'Where do I find the return label?', 'label', 'in your account'],
  ['returns', 'How long does the warranty last?', 'warranty', 'two years'],
  ['returns', 'What does an exchange cost?', 'exchange', 'nothing at all'],
  ['shipping', 'When does an express order arrive?', 'express', 'the next working day'],
  ['shipping', 'From what amount is shipping free?', 'free', '50 euros'],
  ['shipping', 'What may a parcel weigh?', 'parcel', 'up to 20 kg'],
  ['shipping', 'How long does a locker hold my order?', 'locker', 'one week'],
].map(([segment = '', question = '', topic = '', answer = '']) => ({ segment, question, topic, answer }));

const WORDINGS = ['That is {}.', 'Thanks for asking: {}.', 'Our terms say {}.'];
const APOLOGY = 'I could not find that. Please write to our support team.';

export const PROMPTS = FACTS.map(({ topic, segment, question, answer }) => ({
  id: topic,
  segment,
  prompt: question,
  assert: [{ type: 'icontains', value: answer }],
}));

/** Answers a question. `random` gives numbers from 0 to 1. */
type Assistant = (question: string, random: (purpose: string) => number) => string;

export const sound: Assistant = (question, random) => {
  const fact = factFor(question);
  const wording = WORDINGS[Math.floor(random('wording') * WORDINGS.length)] as string;
  return fact ? wording.replace('{}', fact.answer) : APOLOGY;
};

/** Misses the facts about returns two times in five, so one try of each prompt could well look fine. */
export const forgetful: Assistant = (question, random) =>
  factFor(question)?.segment === 'returns' && random('recall') < 0.4 ? APOLOGY : sound(question, random);

/** An assistant behind the chat-completions format. Its random numbers are seeded by how often the question was asked. */
export function chatCompletions(model: string, assistant: Assistant): (request: ChatRequest) => object {
  const timesAsked = new Map<string, number>();
  return ({ messages }) => {
    const question = messages.at(-1)?.content ?? '';
    timesAsked.set(question, (timesAsked.get(question) ?? 0) + 1);
    const draw = (purpose: string): string => sha256(`${model} ${question} ${timesAsked.get(question)} ${purpose}`);
    const content = assistant(question, (purpose) => fractionOf(draw(purpose)));
    const choice = { index: 0, message: { role: 'assistant', content }, finish_reason: 'stop' };
    return { id: `chatcmpl-${draw('id').slice(0, 24)}`, object: 'chat.completion', model, choices: [choice] };
  };
}

export interface ChatRequest {
  messages: { content: string }[];
}

function factFor(question: string): Fact | undefined {
  const words = question.toLowerCase().split(/\W+/);
  return FACTS.find(({ topic }) => words.includes(topic));
}
