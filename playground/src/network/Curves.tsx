import type { JSX } from "preact";

import type { Training } from "../engine/answers";
import { Chart } from "../parts/Chart";
import { type Axis, rangeOf } from "../parts/plot";
import { numbered, styleOf } from "../parts/series";

export function Curves({ training, epochs }: { training: Training; epochs: number }): JSX.Element {
  const { losses, accuracies, images } = training;
  const x: Axis = { label: "Epoch", range: [0, epochs], isWhole: true };
  const [train, test] = images.map((count) => count.toLocaleString("en"));
  return (
    <>
      <Chart
        title="Loss"
        aspect={2.4}
        x={x}
        y={{ label: "Mean loss", range: [0, rangeOf([0, ...losses])[1]] }}
        series={[{ label: `${train} training images`, points: numbered(losses, 1), ...styleOf(0) }]}
        over={(frame) =>
          numbered(losses, 1).map((point) => {
            const [x, y] = frame.toScreen(point);
            return <circle key={x} cx={x} cy={y} r="3.5" fill={styleOf(0).color} />;
          })
        }
      />
      <Chart
        title="Accuracy"
        aspect={2.4}
        x={x}
        y={{ label: "Share read correctly", range: [0, 1] }}
        series={[
          { label: `${test} test images`, points: numbered(accuracies), color: styleOf(2).color },
        ]}
      />
    </>
  );
}
