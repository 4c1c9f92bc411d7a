// The lessons of docs/tutorial.md.

import type { State } from "./state";

export interface Lesson {
  id: string;
  title: string;
  question: string;
  answer: string;
  settings: Partial<State>;
}

export const UNITS = [
  "The learning rate",
  "What the theorems promise",
  "Better directions",
  "From steps to models",
];

export const LESSONS: Lesson[] = [
  {
    id: "1a",
    title: "How large may a step be?",
    question: "Four learning rates, and exact gradients. Which one wins, and what is the limit?",
    answer:
      "The steep direction has curvature L = 10, so a step multiplies y by 1 − 10α. That shrinks only if α is below 2/L = 0.2. Near the limit the run zigzags, and past it the run diverges.",
    settings: {
      function: "x^2 + 5y^2",
      methods: "sgd:lr=0.02,sgd:lr=0.15,sgd:lr=0.19,sgd:lr=0.21",
      start: "-2,1",
      steps: 40,
    },
  },
  {
    id: "1b",
    title: "What does sampling cost?",
    question: "Each step looks at one of the 20 points. Why does neither run come to rest?",
    answer:
      "Even at the best line, each single point pulls somewhere else. The run wanders at a noise floor, which is lower for a smaller learning rate or a larger batch. Try a decreasing schedule.",
    settings: { function: "line", methods: "sgd:lr=0.2,sgd:lr=0.02" },
  },
  {
    id: "1c",
    title: "Can noise help?",
    question: "Both runs start in the shallower of two wells. Which one can leave it?",
    answer:
      "The small step stays. The large one can be thrown over the ridge, and back again. Try other seeds, and then exact gradients.",
    settings: { function: "double-well", methods: "sgd:lr=0.01,sgd:lr=0.06" },
  },
  {
    id: "2a",
    title: "A fixed step",
    question: "Halve the learning rate. What happens to the floor, and to the time to reach it?",
    answer:
      "The floor halves, and the time doubles. Theorem 3.6's bound has the same shape. Doubling the batch also halves the floor, without slowing the start.",
    settings: { view: "theorems", theory_lr: 0.1, runs: 1000 },
  },
  {
    id: "2b",
    title: "Decreasing steps",
    question: "The steps now shrink as 1/k. Is there still a floor?",
    answer: "No. The gap falls as 1/k, which is a straight line here, as Theorem 3.7 says.",
    settings: { view: "theorems", theory_schedule: "decreasing", theory_steps: 500, runs: 1000 },
  },
  {
    id: "2c",
    title: "A real table",
    question: "This run converges, but has no bound. How far must you lower the rate to get one?",
    answer:
      "Below 1/(2·L_max) = 0.0097 for a newer theorem. The thesis's own needs the guaranteed step, which is a hundredth of the largest stable one. Both are true, but they guard against the worst case.",
    settings: { view: "theorems", problem: "penguins", theory_lr: 0.02, theory_steps: 2000 },
  },
  {
    id: "3a",
    title: "Momentum",
    question: "Each method has its best learning rate. Why does momentum win in a narrow valley?",
    answer:
      "The steep direction limits the rate, and the flat one sets the time. Momentum cancels across the valley and adds up along it. Pause, and compare the two arrows.",
    settings: { methods: "sgd:lr=0.0196,momentum:lr=0.00471", followed: 1 },
  },
  {
    id: "3b",
    title: "A rate for each coordinate",
    question:
      "AdaGrad is quick here. Choose the valley, and press Best rates. Why does it slow down?",
    answer:
      "It scales x and y apart, which mends a valley that lies along an axis. The built-in valley is as narrow, but turned, so both coordinates are steep.",
    settings: {
      function: "0.5x^2 + 50y^2",
      methods: "sgd:lr=0.0196,adagrad:lr=2.09",
      start: "-3.8,1.6",
      steps: 200,
      followed: 1,
    },
  },
  {
    id: "3c",
    title: "Curvature",
    question:
      "Newton's method and L-BFGS need only dozens of steps. Why are they rare in deep learning?",
    answer:
      "Every step needs the gradient of all the data, and Newton's also needs a matrix with an entry for each pair of parameters.",
    settings: { function: "rosenbrock", methods: "adam,lbfgs,newton", steps: 60, followed: 2 },
  },
  {
    id: "4a",
    title: "Below the noise floor",
    question: "SAGA also looks at one row in each step. Why has it no floor?",
    answer:
      "It remembers each row's last gradient, and uses only the change. That change vanishes at the solution, and the noise with it, so a fixed step converges at a linear rate.",
    settings: {
      view: "theorems",
      problem: "penguins",
      theory_methods: "sgd,saga",
      theory_steps: 100000,
      runs: 5,
    },
  },
  {
    id: "4b",
    title: "A network",
    question: "This is the same SGD, on 26,506 parameters. Which digits of yours does it misread?",
    answer:
      "Those that are unlike its 6,000 training images. It has learnt where the ink of each digit usually lies, as the pictures of its weights show, and knows nothing of strokes.",
    settings: { view: "network" },
  },
  {
    id: "4c",
    title: "Boosting",
    question: "Three points are outliers. Which loss keeps the sum away from them?",
    answer:
      "Each tree is a gradient step. With squared loss the gradient is the residual, so far points pull hardest. Absolute loss keeps only its sign, and Huber loss caps it.",
    settings: { view: "boosting", added: "2.5,-8;5.1,9;8,-8.5" },
  },
];
