"""tafa curve"""

from argparse import Namespace

from tafa.cli.charts import check_chart, save_chart
from tafa.core.text import aligned
from tafa.estimator.curve import curve_of, is_own
from tafa.estimator.wording import sentence, table_of
from tafa.runtime.loading import load_model


def run(arguments: Namespace) -> None:
    check_chart(arguments.chart, arguments.model)
    model = load_model(arguments.model)
    points = sorted(curve_of(model).points, key=lambda point: point.scores["cost"].value)
    heading, *rows = table_of({str(n): point.scores for n, point in enumerate(points)}, "λ")
    for row, point in zip(rows, points, strict=True):
        row[0] = f"{point.lam:.3g}{' (this model)' * is_own(point, model)}"
    print(f"{sentence(model.report.rows)}:\n{aligned([heading, *rows])}")
    if arguments.chart:
        from matplotlib.figure import Figure

        from tafa.estimator.plot import plot_curve

        figure = Figure(figsize=(6.4, 4), layout="constrained")
        plot_curve(model, None, figure.subplots())
        save_chart(figure, arguments.chart)
