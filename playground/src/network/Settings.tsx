import type { JSX } from "preact";
import { useState } from "preact/hooks";

import type { ViewProps } from "../App";
import { attach, type Attachment } from "../engine/assets";
import { ask } from "../engine/client";
import { messageOf } from "../format";
import { Choice, Drop, SeedSlider, Slider } from "../parts/controls";
import { Message } from "../parts/notices";

const MOST_MEGABYTES = 100;

export interface Digits {
  /** What the command calls them. */
  path: string;
  files: Attachment[];
}

type Props = Omit<ViewProps, "visit"> & { onDigits(digits: Digits): void };

export function Settings({ state, change, catalogue, onDigits }: Props): JSX.Element {
  const [error, setError] = useState<string>();
  const take = async (chosen: File[]): Promise<void> => {
    try {
      const files = await attach(chosen, MOST_MEGABYTES);
      await ask({ kind: "check_digits" }, files);
      onDigits({ path: ".", files });
      change({ digits: "files" });
      setError(undefined);
    } catch (error) {
      setError(messageOf(error));
    }
  };
  const methods = catalogue.methods.filter((method) => method.network_step !== null);
  const chooseMethod = (net_method: string): void => {
    const net_lr = methods.find(({ name }) => name === net_method)?.network_step ?? state.net_lr;
    // Only plain SGD is quick on one image at a time.
    change({ net_method, net_lr, net_batch: net_method === "sgd" ? 1 : 32 });
  };
  return (
    <div class="controls">
      <div class="card">
        <Choice
          label="Hidden layers"
          value={state.layers}
          options={[
            ["32,32", "32, 32"],
            ["196,49", "196, 49"],
            ["16", "16"],
            ["16,16,16,16,16", "five of 16"],
          ]}
          onChange={(layers) => change({ layers })}
        />
        <Choice
          label="Activation"
          value={state.activation}
          options={["sigmoid", "tanh", "relu"]}
          onChange={(activation) => change({ activation })}
        />
        <Choice
          label="Method"
          value={state.net_method}
          options={methods.map(({ name }) => name)}
          onChange={chooseMethod}
        />
        <Slider
          label="Learning rate α"
          value={state.net_lr}
          range={[1e-4, 10]}
          limits={[1e-12, 1e6]}
          scale="log"
          onChange={(net_lr) => change({ net_lr })}
        />
        <Slider
          label="Batch size"
          value={state.net_batch}
          range={[1, 256]}
          limits={[1, 1000]}
          scale="whole log"
          onChange={(net_batch) => change({ net_batch })}
        />
        <Slider
          label="Epochs"
          value={state.epochs}
          range={[1, 100]}
          scale="whole"
          onChange={(epochs) => change({ epochs })}
        />
        <SeedSlider value={state.seed} onChange={(seed) => change({ seed })} />
      </div>
      <div class="card">
        <Drop
          label={`For all of MNIST, drop its four IDX files here, or choose them. Up to ${MOST_MEGABYTES} MB.`}
          multiple
          onFiles={take}
        />
        <Message text={error} />
        {state.digits === "files" && (
          <>
            <small>Run the command in the folder of your files.</small>
            <button class="wide" onClick={() => change({ digits: "small" })}>
              Back to the built-in digits
            </button>
          </>
        )}
      </div>
    </div>
  );
}
