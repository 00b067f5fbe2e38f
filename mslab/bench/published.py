"""Figures as the two papers print them. Nothing here was measured by mslab."""

from mslab.data.video import Video

# For each layout: the sequences, and then each method's figures in that order.
COLUMNS = {
    "i2r": "watersurface curtain fountain hall shoppingmall lobby escalator bootstrap campus",
    "wallflower": "camouflage foregroundaperture lightswitch timeofday wavingtrees",
    "ucsd": "birds freeway bottle jump cyclists hockey surf surfers",
}
FIGURES = {
    "i2r": {  # F1: MODSM, Tables II and IV
        "BAL": ".8717 .8477 .2952 .6695 .6978 .5607 .3864 .6531 .1281",
        "ACO": ".8835 .8942 .8230 .6833 .6912 .4609 .7410 .6799 .5500",
        "ASMO": ".8907 .8112 .6220 .6583 .6765 .4812 .5521 .6844 .4424",
        "MODSM": ".9404 .9098 .8205 .6859 .7362 .5762 .7553 .7280 .7876",
        "GMM": ".7948 .7580 .6854 .3335 .5363 .6519 .1388 .3838 .0757",
        "SOBS": ".8247 .8178 .6554 .5943 .6677 .6489 .5770 .6019 .6960",
        "DP-GMM": ".9090 .8203 .7049 .5484 .6522 .5794 .5055 .6024 .7567",
        "PCP": ".4137 .6193 .5679 .5917 .7234 .6989 .6728 .6582 .3406",
        "DECOLOR": ".8866 .8255 .8598 .6424 .6525 .6149 .6994 .5869 .8096",
        "GRASTA": ".7310 .6591 .3786 .5817 .7142 .5550 .4697 .6146 .2504",
        "ISC": ".7176 .2919 .7112 .6560 .7487 .5715 .6751 .6787 .2897",
        "RFDSA": ".8796 .8976 .7544 .6673 .7407 .8029 .6353 .6841 .6779",
    },
    "wallflower": {  # F1: MODSM, Table VII, less its Bootstrap column, which repeats Table IV's
        "DECOLOR": ".4009 0 .8199 .8519 .9402",
        "RFDSA": ".9162 .5800 .3897 .1605 .5090",
        "GRASTA": ".2494 .3091 .2267 .1205 .4685",
        "ISC": ".6969 .4091 .2679 .1261 .4685",
        "MODSM": ".9618 .6148 .7824 .3966 .9502",
    },
    "ucsd": {  # EER: SC, Table 1
        "DS": ".05 .06 .02 .15 .08 .24 .04 .07",
        "MO": ".07 .31 .17 .23 .28 .29 .10 .10",
        "IT": ".19 .43 .05 .25 .41 .28 .30 .24",
        "GMM": ".23 .25 .25 .39 .36 .39 .23 .35",
        "SO": ".092 .087 .039 .22 .179 .27 .076 .09",
        "SC": ".03 .092 .021 .138 .088 .181 .075 .052",
    },
}
MEAN_EER = {"DS": 0.076, "MO": 0.16, "IT": 0.262, "GMM": 0.297, "SO": 0.126, "SC": 0.092}  # all 18
MASKS = {"i2r": 20, "wallflower": 1}  # in each sequence, as its authors released it


def published(video: Video) -> dict[str, float]:
    """Each method's figure for this sequence, which goes by its layout and its folder's name."""
    name = "".join(filter(str.isalpha, video.path.name.lower() if video.path else ""))
    columns = COLUMNS.get(video.layout, "").split()
    if name not in columns:
        return {}
    rows = FIGURES[video.layout]
    return {method: float(row.split()[columns.index(name)]) for method, row in rows.items()}


def caveat(video: Video) -> str:
    """Why the sequence is not like for like with a published figure; empty if it is."""
    if not published(video):
        return "no published figure"
    if video.layout == "ucsd":
        return (
            f"{len(video.labels)} frames are scored here, and the paper does not say which it used"
        )
    if len(video.labels) != MASKS[video.layout]:
        return f"{len(video.labels)} masks here, {MASKS[video.layout]} in the original"
    return ""
