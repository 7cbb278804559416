"""tafa protocol"""

from argparse import Namespace

from tafa.cli.charts import check_chart, save_chart
from tafa.cli.output import check_outputs
from tafa.estimator.moving import protocol_of
from tafa.estimator.wording import summary
from tafa.runtime.loading import load_model


def run(arguments: Namespace) -> None:
    check_outputs([arguments.output, arguments.chart], [arguments.model])
    check_chart(arguments.chart, arguments.model)
    protocol = protocol_of(load_model(arguments.model))
    print(summary(protocol))
    if arguments.output:
        protocol.save(arguments.output)
        print(f"Saved the protocol to {arguments.output}")
    if arguments.chart:
        from tafa.estimator.plot import plot_protocol

        save_chart(plot_protocol(protocol), arguments.chart)
