"""Write references.json: a table, and what statsmodels and scikit-learn make of it."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn import metrics

ROWS = 80
BINOMIAL, POISSON = sm.families.Binomial(), sm.families.Poisson()
GAMMA = sm.families.Gamma(sm.families.links.Log())
TWEEDIE = sm.families.Tweedie(var_power=1.3)


def table() -> pd.DataFrame:
    """Draw features, weights and offsets, and a target of each kind."""
    rng = np.random.default_rng(0)
    a, c = rng.normal(size=ROWS).round(2), rng.uniform(1, 9, ROWS).round(2)
    g, w = rng.choice(list("pqr"), ROWS), rng.integers(1, 4, ROWS)
    o = rng.uniform(0, 1, ROWS).round(2)
    score = 0.8 * a + 0.3 * np.log(c) - 0.7 * (g == "q")
    return pd.DataFrame({"a": a, "c": c, "g": g, "k": rng.choice([2, 10, 30], ROWS)}).assign(
        w=w,
        v=w + 0.25,
        o=o,
        y=(9 + score + rng.normal(size=ROWS)).round(2),
        b=(score + rng.logistic(size=ROWS) > 0.8).astype(int),
        n=rng.poisson(np.exp(score + o)),
    )


def inference(fit: Any) -> dict[str, Any]:
    """List the terms by their estimates, since the two programs order and name them differently."""
    terms = np.column_stack([fit.params, fit.bse, fit.pvalues, fit.conf_int()])
    whole = {"degrees_of_freedom": fit.df_resid}
    if hasattr(fit, "deviance"):
        whole |= {"deviance": fit.deviance, "null_deviance": fit.null_deviance}
        if not isinstance(fit.family, sm.families.Gamma | sm.families.Tweedie):
            whole |= {"aic": fit.aic}
        if not isinstance(fit.family, sm.families.Binomial):
            whole |= {"dispersion": fit.pearson_chi2 / fit.df_resid}
    else:
        # R, unlike statsmodels, counts the variance as a parameter.
        whole |= {"aic": fit.aic + 2, "r2": fit.rsquared, "adjusted_r2": fit.rsquared_adj}
        if fit.cov_type == "nonrobust":
            whole |= {"f_statistic": fit.fvalue, "f_p_value": fit.f_pvalue}
    return {"terms": sorted(terms.tolist()), "inference": whole}


def scores(labels: Any, probabilities: Any, weights: Any) -> dict[str, float]:
    """Score two classes."""
    ranked, called = (labels, probabilities), (labels, probabilities >= 0.5)
    return {
        "auc": metrics.roc_auc_score(*ranked, sample_weight=weights),
        "average_precision": metrics.average_precision_score(*ranked, sample_weight=weights),
        "log_loss": metrics.log_loss(*ranked, sample_weight=weights),
        "accuracy": metrics.accuracy_score(*called, sample_weight=weights),
        "balanced_accuracy": metrics.balanced_accuracy_score(*called, sample_weight=weights),
        "per_class/1/precision": metrics.precision_score(*called, sample_weight=weights),
        "per_class/1/recall": metrics.recall_score(*called, sample_weight=weights),
    }


def poly(x: Any, degree: int) -> Any:
    """Return R's orthonormal polynomials."""
    q, r = np.linalg.qr(np.vander(x - x.mean(), degree + 1, increasing=True))
    return (q * np.sign(np.diag(r)))[:, 1:]


def sandwiches(t: pd.DataFrame) -> dict[str, Any]:
    """Fit with robust and with clustered standard errors."""
    models = {
        "y~a+g": smf.ols("y ~ a + g", t),
        "y~a+g --weights v": smf.wls("y ~ a + g", t, weights=t.v),
        "b~a+g": smf.glm("b ~ a + g", t, family=BINOMIAL),
        "n~a+g --loss poisson --offset o": smf.glm("n ~ a + g", t, family=POISSON, offset=t.o),
        "y~a+g --loss gamma": smf.glm("y ~ a + g", t, family=GAMMA),
    }
    fits = {}
    for flags, model in models.items():
        is_glm = isinstance(model, sm.GLM)
        how = {"tol": 1e-14} if is_glm else {"use_t": True}
        fits[f"{flags} --errors robust"] = model.fit(cov_type="HC0" if is_glm else "HC3", **how)
        fits[f"{flags} --group k"] = model.fit(cov_type="cluster", cov_kwds={"groups": t.k}, **how)
    return fits


def main() -> None:
    """Key each fit by the flags that ask sgd for it."""
    t = table()

    def glm(formula: str, family: Any, **more: Any) -> Any:
        return smf.glm(formula, t, family=family, **more).fit(tol=1e-14)

    fits = {
        "y~a*g+log(c)": smf.ols("y ~ a * g + np.log(c)", t).fit(),
        "y~a:g+sqrt(c)+I(a^2)": smf.ols("y ~ a:g + np.sqrt(c) + I(a**2)", t).fit(),
        "y~a+c-1": smf.ols("y ~ a + c - 1", t).fit(),
        "y~g*factor(k)-g:factor(k)": smf.ols("y ~ g + C(k)", t).fit(),
        "log(y)~relevel(g,ref='q')*`c`": smf.ols("np.log(y) ~ C(g, Treatment('q')) * c", t).fit(),
        "y~(.-w-v-o-b-n-k)*g-a:g": smf.ols("y ~ a + c * g", t).fit(),
        "y~.*g-a-(w+v+o+b+n+k+c)*g+g": smf.ols("y ~ g + a:g", t).fit(),
        "y~factor(k)+.-k-w-v-o-b-n": smf.ols("y ~ C(k) + a + c + g", t).fit(),
        "y~.-log(c)-w-v-o-b-n-k": smf.ols("y ~ a + c + g", t).fit(),
        "y~.-w-v-o-b-n": smf.ols("y ~ a + c + g + k", t).fit(),
        "y~a+g --weights v": smf.wls("y ~ a + g", t, weights=t.v).fit(),
        "y~a+g --weights w": smf.wls("y ~ a + g", t, weights=t.w).fit(),
        "y~a+g --weights w --frequency-weights": smf.ols(
            "y ~ a + g", t.loc[t.index.repeat(t.w)]
        ).fit(),
        "b~a+g": glm("b ~ a + g", BINOMIAL),
        "b~a+g --weights w": glm("b ~ a + g", BINOMIAL, var_weights=t.w),
        "b~a+g --weights w --frequency-weights": glm("b ~ a + g", BINOMIAL, freq_weights=t.w),
        "n~a+g --loss poisson --weights w": glm("n ~ a + g", POISSON, var_weights=t.w),
        "n~a+g --loss poisson": glm("n ~ a + g", POISSON),
        "n~a*c --loss poisson --offset o": glm("n ~ a * c", POISSON, offset=t.o),
        "n~a+g --loss poisson --exposure c": glm("n ~ a + g", POISSON, exposure=t.c),
        "n~a+offset(log(c)) --loss poisson": glm("n ~ a", POISSON, exposure=t.c),
        "y~a+g --loss gamma": glm("y ~ a + g", GAMMA),
        "y~a --loss gamma --exposure c --weights v": glm(
            "y ~ a", GAMMA, exposure=t.c, var_weights=t.v
        ),
        "n~a+g --loss tweedie --power 1.3 --exposure c": glm("n ~ a + g", TWEEDIE, exposure=t.c),
        "y~poly(c,3)+C(k)": smf.ols("y ~ poly(c, 3) + C(k)", t).fit(),
        "y~(a+c+o)^2": smf.ols("y ~ (a + c + o) ** 2", t).fit(),
        "log(y+1)~log(c+1)+I(a>0)+I(a*o/c-2)": smf.ols(
            "np.log(y + 1) ~ np.log(c + 1) + I(a > 0) + I(a * o / c - 2)", t
        ).fit(),
        "y~a+g --group k --errors classic": smf.ols("y ~ a + g", t).fit(),
        "y~a+c+factor(k) --group k": smf.ols("y ~ a + c + C(k)", t).fit(
            cov_type="cluster", cov_kwds={"groups": t.k}, use_t=True
        ),
        "n~log(c)+offset(log(c)) --loss poisson": glm("n ~ np.log(c)", POISSON, exposure=t.c),
        "y~a+v --weights v": smf.wls("y ~ a + v", t, weights=t.v).fit(),
        **sandwiches(t),
    }
    plain = fits["y~a*g+log(c)"]
    ends = plain.get_prediction(t).conf_int(obs=True, alpha=0.1)
    references = {
        "table": t.to_csv(index=False),
        "fits": {flags: inference(fit) for flags, fit in fits.items()},
        "scores": {
            "b~a+g": scores(t.b, fits["b~a+g"].predict(), None),
            "b~a+g --weights w": scores(t.b, fits["b~a+g --weights w"].predict(), t.w),
        },
        "lower": ends[:, 0].tolist(),
        "upper": ends[:, 1].tolist(),
        "leverage": plain.get_influence().hat_matrix_diag.tolist(),
        "cooks_distance": plain.get_influence().cooks_distance[0].tolist(),
    }
    Path(__file__).with_suffix(".json").write_text(json.dumps(references, default=float) + "\n")


if __name__ == "__main__":
    main()
