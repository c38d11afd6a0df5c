"""This module holds the hand-set numbers of the null model and of the tests on partner play.

Each comment gives the number's reason. *Judgement* is a guess about people that no data here can
check. *Tuned* means chosen on simulated sites and on real hold'em hands. *Cost* is a limit on work.
A number with no unit is a probability. Each scheme's share of the prior stands beside that scheme.
"""

import numpy as np

# ---- The training tables ----

# Tuned: with fewer decisions, the network predicts no better than the site's averages.
MIN_DECISIONS = 3000
# Tuned: thinning keeps at least this many tables, which hold about `MIN_DECISIONS`.
FEWEST_TRAINING_TABLES = 80
# Judgement: a setting, such as a variant, with fewer training decisions is not judged.
DECISIONS_TO_KNOW_A_SETTING = 300
# Cost: the network is fitted to at most this many tables.
TRAINING_TABLES = 7000
# Cost: a rare kind of table adds up to this many more.
TRAINING_TABLES_OF_A_KIND = 700
# Cost: up to this many tables, every new table means a new model.
LEARNS_FROM_ALL = 8000
# Cost: a larger site gets a new model each time that it has grown by this factor.
GROWTH = 1.25
# Cost: the model is also fitted again when a rare kind of table reaches this many tables, and each
# time that number doubles. A table's kind is its variants, and whether it is a cash table.
FEWEST_OF_A_KIND = 32
# Tuned: a pair gives at most this many training tables, because cheats must keep meeting.
TRAINING_TABLES_OF_A_PAIR = 10
# Judgement: an account gives at most this share of the tables, or twice as many as a regular.
TRAINING_SHARE_OF_AN_ACCOUNT = 0.05
# Cost: the spread of player effects is learned from this many players.
SAMPLE_PLAYERS = 600
# Judgement: accounts with only one rival join that sample if there are fewer others than this.
FEWEST_SAMPLE_PLAYERS = 20
# Cost: this many of the sampled players are kept, to show how common a similar style is.
REFERENCE_PLAYERS = 250
# Cost: a player's style is read from its latest tables, up to this many.
STYLE_TABLES = 120
# Cost: this many decisions are valued in full, which is about 200 for each weight of the
# regression.
VALUED_DECISIONS = 15_000

# ---- The network and its inputs ----

# Tuned: the units of each layer. Three times as many gain only 1% in log-loss.
HIDDEN_LAYERS = 48, 24
# Cost: the decisions in each step of training.
BATCH = 512
# Tuned: the precision of the normal prior on each weight.
WEIGHT_PRECISION = 40.0
# Tuned: the number of steps at each learning rate.
SCHEDULE = (1000, 6e-3), (400, 1.5e-3), (200, 4e-4)
# Tuned: a raise is small below this many pots, counted after the call.
SMALL_BELOW = 0.4
# Tuned: a raise is big above this many pots.
BIG_ABOVE = 1.25
# Judgement: where there is no ante, this share of the starting chips stands in for one.
USUAL_ANTE = 0.02
# Tuned: a seat's mood is read from each of these numbers of its latest decisions.
RECENT = 1, 4, 12
# Tuned: folding is odd with a win chance above this.
GOOD = 0.6
# Tuned: paying is odd with a win chance below this.
BAD = 0.35

# ---- Players. Standard deviations are in log-odds. ----

# Judgement: no answer is taken to be rarer than this, because anyone can misclick.
RAREST = 1 / 500
# Judgement: three default standard deviations between players. They are for the level of a player's
# curve, for its slope, and for any other player effect.
PLAYER_SPREAD = 0.7, 0.6, 0.25
# Judgement: a default distribution weighs as much as this many of the site's players.
DEFAULT_PLAYERS = 4
# Cost: a player is compared with as many other tables as the pair shared, within these limits.
ELSEWHERE_TABLES = 80, 400
# Tuned: the standard deviation of a player's behaviour in one situation, beyond its player effects.
SITUATION_SPREAD = 0.25

# ---- Honest pairs ----

# Tuned: the scale of the pair effect in each cell.
PAIR_SPREAD = 0.25
# Tuned: the degrees of freedom of the pair effect, which has Student's t distribution.
PAIR_TAILS = 6
# Tuned: past this Fisher information a cell is tempered, so that small misfits do not add up.
MOST_INFORMATION = 35.0
# Tuned: a tempered cell's log-likelihood is divided by (information / `MOST_INFORMATION`) raised to
# this power.
TEMPERING = 0.95
# Tuned: the prior of each way of being bold or wary against one rival.
READS = 0.01
# Tuned: the prior of each of being away, careless or lenient beside one rival.
MOODS = 0.03
# Tuned: being away or careless overrides at most this share of the decisions.
MOOD_RATE = 0.2
# Judgement: the prior of a habit that looks like a scheme, but is shown to every rival.
TO_EVERYONE = 0.02
# Judgement: the prior of a habit of yielding to any bet.
TIMID = 0.02
# Tuned: the prior of a mild habit, such as beginners have.
MILD_HABITS = 0.3
# Tuned: a habit is mild if it overrides at most this share of the decisions.
MILD_RATE = 0.45
# Tuned: nobody gives up good hands for fun against only one rival. So the prior of a habit of
# folding strong hands is divided by a power of the ratio of the strong hands held beside the
# partner to those held elsewhere. The powers are for a free fold and for a fold to a bet.
DEVOTION_POWERS = 7.0, 2.5
# Tuned: this many decisions are added to the count elsewhere, which may be zero.
DEVOTION_DECISIONS = 10
# Judgement: anything can happen at this many tables, so each of them counts for little.
STRANGE_TABLES = 2
# Judgement: each of the `STRANGE_TABLES` counts for at most this many nats.
ONE_TABLE = 3.0

# ---- When a scheme is played ----

# Judgement: a table is in its late stage, which settles the finishing order, after this share of
# its rounds.
LATE = 0.72
# Judgement: the chance that a scheme is played for only part of a pair's history.
IN_ONE_PERIOD = 0.2

# ---- Value transfer ----

# Judgement: the strengths of a tilt, in log-odds for each pot of gain. Each is about three times
# the one before, so that any true strength has a near neighbour.
TILT_STRENGTHS = 1.5, 4.0, 12.0
# Judgement: each tilt is a strength, and the share of decisions that it touches. All are equally
# likely. They run from a slight lean at every decision to a rare but blatant gift.
TILTS = (1.5, 0.98), (4, 0.3), (4, 0.98), (12, 0.05), (12, 0.15), (12, 0.4), (12, 0.9)
# Judgement: a tilt is mild if its strength times its share is at most this. Bad play can look so.
MILD_TILT = 2.0
# Judgement: a cheat is at work at all of the shared tables or, as in a ring that takes turns, half.
TILTED_TABLES = 1.0, 0.5
# Judgement: a mood may last for any of these shares of the tables.
MOODY_TABLES = 1.0, 0.5, 0.15
# Judgement: gains are cut off at this many pots, because the values of huge raises are rough.
MOST_GAIN = 1.5
# Tuned: from about this many pots on, a player sees clearly whom a choice favours. A larger gain
# hardly changes what it does.
CLEAR_GAIN = 1 / 3
# Tuned: such a clear gain counts as this many pots.
LEVELLED_GAIN = 0.5
# Judgement: a player knows who is ahead once its win chance is about this far from one half.
CLEAR_LEAD = 0.15
# Judgement: a giver cares twice as much for the partner's gain as for its own loss.
PARTNER_GAIN_SHARE = 2 / 3
# Judgement: a pot is large at this share of a starting stack.
LARGE_POT = 0.25
# Judgement: no pot counts as more than this many large ones.
MOST_POT_WEIGHT = 1.5
# Cost: the history is halved at most this many times in the search for a period.
MOST_HALVINGS = 5
# Judgement: the fewest tables in a period. Fewer are one odd evening.
SHORTEST_PERIOD = 4
# Tuned: a player's style beside a friend varies by this share of the variance between players.
STYLE_BESIDE_PARTNER = 0.03
# Tuned: how much honest players differ in following gains that depend on hidden cards. It is a
# standard deviation, in log-odds for each pot.
HIDDEN_SLOPE_SPREAD = 0.15
# Tuned: how much honest players differ in following the gains that they can see. It is a standard
# deviation, in log-odds for each pot.
VISIBLE_SLOPE_SPREAD = 0.25
# Cost: honest tilts are weighed only where some scheme has more nats than this without them.
WORTH_HONEST_TILTS = 2.0
# Judgement: the prior of each mood beside one rival.
MOOD_PRIORS = {
    "careless": 0.03,  # The player ignores its cards, as when drunk or new to the game.
    "wild": 0.02,  # The player raises more and folds less, as when angry.
    "shoving": 0.02,  # The player makes huge raises, as when it has given up.
    "calling": 0.02,  # The player neither raises nor folds.
    "gentle": 0.02,  # The player seldom raises a good hand, as a parent may against a child.
    "grudge": 0.02,  # The player is wild only against this rival.
    "reading": 0.1,  # The player reads this rival's bets better than the network does.
    "skilled": 0.1,  # The player takes more of the gains that it can see.
    "bullying": 0.1,  # The player does both of those, against several rivals at once.
    "away": 0.03,  # The player folds whatever it holds.
}
# Judgement: the prior of a mild habit of giving chips to every rival, as a beginner has.
MILD_HABIT = 0.01
# Judgement: the prior of a strong habit of giving chips to every rival. It is about as rare as
# sandbagging.
STRONG_HABIT = 0.002
# Judgement: `STRONG_HABIT` is multiplied by the share of the player's decisions made away from the
# partner, raised to this power. So having no other history is no defence.
STRONG_HABIT_POWER = 2
# Judgement: this many decisions are added to the count at other tables, which may be zero.
ASSUMED_OTHER_DECISIONS = 20

# ---- Overrides ----

# Judgement: the shares of decisions that a scheme may override. All are equally likely.
RATES = np.array([0.06, 0.17, 0.35, 0.6, 0.87, 0.99])
# Tuned: someone who plays a whole scheme makes this share of its overrides.
WHOLE = 0.92
# Judgement: these win chances split a player's own hands into about thirds.
OWN_CLASSES = 0.45, 0.65
# Judgement: these win chances split the partner's hands into about thirds.
PARTNER_CLASSES = 0.42, 0.62
# Tuned: these chances against the partner's hidden cards divide behind, level and ahead.
AHEAD_CLASSES = 1 / 3, 2 / 3
# Cost: the fewest tables in a period.
PERIOD_TABLES = 8
# Cost: the history is halved no further once there are this many periods.
MOST_PERIODS = 10
# Cost: habits are weighed only where some scheme has more nats than this without them.
WORTH_THE_FULL_NULL = 3.0

# ---- Hidden cards. The unit is log-odds for each unit of win chance. ----

# Judgement: people see tells that the regression does not, and respond by about this much.
CARD_ALLOWANCE = 0.15
# Tuned: the typical response of a cheat who knows the cards.
CARD_RESPONSE = 2.2
# Tuned: each coefficient of a cheat's response has its own standard deviation, which is this share
# of `CARD_RESPONSE`. `hidden_cards._response` adds a variation that all coefficients share.
CARD_SPREAD = 0.35

# ---- Signals ----

# Judgement: these win chances split two-card hands into about thirds.
THIRDS_OF_HANDS = 0.42, 0.56
# Judgement: a player's habit of showing the higher or the lower card has a beta prior, which is
# learned from its other tables. Habits vary, so that prior is worth at most this many observations.
SHOWN_CONCENTRATION = 30.0
# Judgement: a signaller may call its hand good from any of these win chances on.
GOOD_HAND_CUTS = 0.45, 0.53, 0.61, 0.69
# Cost: codes are weighed only if one follows the hand with a chi-squared statistic of this much.
WORTH_WEIGHING_A_CODE = 7.0
# Judgement: how much the size of an honest raise reveals, as the log odds ratio between a good hand
# and a large raise. The three numbers are the ratio's mean, its standard deviation, and the share
# of honest players whose sizes reveal as much as a signal does.
HONEST_SIZE_RATIO = 0.7, 1.2, 0.1
# Judgement: how much the last digit of an honest raise's amount reveals about the hand, as a log
# odds ratio. The three numbers are the ratio's mean, its standard deviation, and the share of
# honest players whose digits reveal as much as a signal does. One player in fifty may have some
# such habit, and about a quarter of those habits match any one code and threshold of a good hand.
HONEST_DIGIT_RATIO = 0.0, 0.25, 0.005
# Judgement: the standard deviation, from rival to rival, of a player's log odds ratio between a
# good hand and a large raise.
SIZE_RATIO_DRIFT = 0.6
# Judgement: the standard deviation, from rival to rival, of a player's log odds ratio between a
# good hand and the last digit of a raise's amount.
DIGIT_RATIO_DRIFT = 0.2
# Judgement: the standard deviation, from rival to rival, of the log-odds of a large raise, for a
# player whose sizes always reveal its hand. It is wide, because sizes follow the number of seats.
SIZE_LEVEL_DRIFT = 1.5
# Judgement: the same for a last digit, which follows little but the player's way of typing.
DIGIT_LEVEL_DRIFT = 0.6

# ---- Quitting. A hazard is a chance at each decision. ----

# Judgement: the hazard changes at these shares of the starting chips.
QUIT_STANDINGS = 0.3, 0.7, 1.0
# Judgement: the hazard of a site that has shown no quits yet.
DEFAULT_HAZARD = 0.002
# Judgement: a default hazard weighs as much as this many quits.
ASSUMED_QUITS = 3
# Judgement: no hazard is taken to be higher than this.
MOST_HAZARD = 0.5
# Tuned: these hazards divide connections into good, poor, bad and unusable.
BAD_HAZARDS = 0.002, 0.045, 0.09
# Tuned: extra prior weight for good, poor, bad and unusable connections, in that order. It is added
# to each frailty (a player's multiple of the site's hazard) in the class.
BAD_CONNECTIONS = 0, 0.04, 0.004, 0
# Judgement: the chance that a player has another connection where it meets its partner.
OTHER_CONNECTION = 0.3
# Tuned: a seat with less than this share of its starting chips may simply be giving up.
STILL_IN_IT = 0.85
# Judgement: the hazards of a player who means to quit, before the phase runs out.
QUIT_PACES = 0.03, 0.09, 0.3
# Judgement: this share of a table is added to the time left, so that the hazard stays finite.
QUIT_SLACK = 0.1
# Judgement: a player who means to quit does so at any time, or early, midway or late. Each phase is
# a start and an end, as shares of the table's length.
QUIT_PHASES = (0, 1), (0, 0.35), (0.3, 0.7), (0.55, 1)
# Judgement: a player who means to quit does so at one of these shares of the tables.
QUITS_AT_TABLES = 0.25, 0.6, 0.97

# ---- Styles of folding. A dictionary gives each value with its prior. ----

# Tuned: the usual log-odds of folding fall by this much from the worst hand to the best.
USUAL_FOLD_SLOPE = 7
# Tuned: honest players shift the usual log-odds of folding by these amounts.
FOLD_SHIFTS = {-2: 0.03, -1: 0.17, -0.4: 0.25, 0.2: 0.25, 0.8: 0.17, 1.5: 0.1, 2.5: 0.03}
# Tuned: honest players multiply `USUAL_FOLD_SLOPE` by these factors.
FOLD_SLOPES = {0.1: 0.004, 0.3: 0.03, 0.6: 0.2, 1: 0.55, 1.5: 0.22}
# Tuned: honest players fold at these rates when staying is free.
FREE_FOLDS = {0.01: 0.5, 0.05: 0.35, 0.15: 0.13, 0.3: 0.02}
# Tuned: the styles of a player who folds good hands and keeps poor ones. The three groups hold
# values like the keys of `FOLD_SHIFTS`, `FOLD_SLOPES` and `FREE_FOLDS`.
INVERTED_STYLES = (-1, -0.2, 0.6), (-0.2, -0.55), (0.02, 0.15)
# Judgement: the styles of a tired or angry player, who hardly looks at its hand. The three groups
# hold values like the keys of `FOLD_SHIFTS`, `FOLD_SLOPES` and `FREE_FOLDS`.
RECKLESS_STYLES = (-1.5, -0.7), (0, 0.3), (0.05, 0.15)
# Tuned: a player who throws by folding anything does so at these shares of its free turns.
THROWING_FOLD_RATES = 0.55, 0.75, 0.97
# Tuned: a thrower throws one of these shares of its tables.
THROWN_TABLES = 0.5, 0.95
# Tuned: an honest player is away at these shares of its tables.
AWAY_AT_TABLES = {0.01: 0.75, 0.05: 0.22, 0.15: 0.028, 0.4: 0.001, 0.9: 0.001}
# Tuned: the chance that a player has another style beside a friend.
OTHER_STYLE = 0.2
# Tuned: moods last, so a longer history says no more than this many tables of two.
MOST_DUELS = 60
# Tuned: folding cannot change a seat's finishing position if `Decisions.safety` is further from
# zero than this.
SETTLED = 0.5

# ---- Sandbagging ----

# Tuned: anyone may be away, or drunk, for this many tables in a row.
ODD_RUN = 3
# Tuned: the chance that an honest player is away or drunk during a run of `ODD_RUN` tables.
ODD_RUNS = 0.05
# Judgement: the chance that a player is reckless at half or more of its tables in some period.
OFTEN_RECKLESS = 0.02
# Tuned: an account with fewer tables than this is not tested.
FEWEST_SANDBAG_TABLES = 9
# Cost: only an account's latest tables are tested, up to this many.
MOST_SANDBAG_TABLES = 400
# Tuned: a rival at more than this share of an account's tables is a main partner.
MAIN_PARTNER = 0.25
# Judgement: the share of accounts that lose on purpose.
USUALLY_SANDBAGGING = 0.003

# ---- Which pairs are tested, and their prior weights ----

# Judgement: people who play at the same hours meet this many times more often than by chance.
SAME_HOURS = 2.0
# Tuned: two players are regular rivals if this many nats of evidence show that they meet more often
# than `SAME_HOURS` explains.
REGULAR_NATS = 2.5
# Tuned: two players are acquainted if this many nats of evidence show that they meet more often
# than `SAME_HOURS` explains.
ACQUAINTED_NATS = 6.0
# Cost: strangers are tested once they have shared this many tables.
OFTEN_MET = 8
# Cost: an account's regular rivals are tested as one circle if there are this many.
CIRCLE_RIVALS = 3
# Judgement: a pair's prior weight is its number of tables, up to this many.
MOST_TABLES = 12
# Tuned: a pair's prior weight is multiplied by this if the two are acquainted.
ACQUAINTED = 15.0
# Tuned: a pair's prior weight is multiplied by this if one of the two plays only with the other.
DEVOTED = 8.0
# Tuned: a pair's prior weight is multiplied by this if both used the same rare device at one table.
SAME_DEVICE = 3.0
# Judgement: a device id that more accounts use than this is a model of phone.
RARE_DEVICE = 6
# Judgement: a pair may play the schemes of one size of table in full if at least this share of its
# tables has that size. With fewer such tables, the prior of those schemes falls in proportion.
ENOUGH_OPPORTUNITY = 0.5
# Judgement: with this chance, the giver is either player alike. Otherwise it is more often the one
# that plays hardly anyone else, by the factor `DEVOTED`.
EITHER_GIVES = 0.2

# ---- Pooling ----

# Judgement: at least this share of acquainted pairs is expected to cheat.
USUALLY_CHEATING = 0.005
# Judgement: the chance that a cheat's partner cheats too.
MUTUAL = 0.7
# Judgement: the chance that a cheat's partner cheats too, in a scheme in which one gives to the
# other.
MUTUAL_GIVING = 0.15
# Judgement: if both partners cheat, this is the chance that they play the same scheme.
SAME_SCHEME = 0.6
# Judgement: the chance that a cheat has several partners.
SEVERAL_PARTNERS = 0.3
# Judgement: if a cheat has several partners, each tested rival is one with at most this chance.
PARTNER_CHANCE = 0.6
# Judgement: a cheat with several partners is expected to have this many, besides the rivals who
# already look like partners.
USUAL_PARTNERS = 8
# Judgement: a rival begins to look like a partner at this Bayes factor.
PARTNER_LIKE = 2.0
# Tuned: the default prior over schemes weighs as much as this many of the site's sure findings.
DEFAULT_VOTES = 10.0
# Tuned: every scheme keeps at least this share of its default prior.
DEFAULT_SHARE = 0.25
# Cost: a pair whose moves show fewer nats than this is dropped.
WORTH_KEEPING = -0.3
# Cost: a pair with log-odds above this is tested again in the second pass.
WITHIN_REACH = -6.0

# ---- Parties: three or more regular rivals who sit down at one table ----

# Judgement: a party is this much less likely to fix its tables than its closest pair is to cheat.
FIXING_PARTY = 0.3
# Cost: a party is tested if two of its members each show this many nats of giving to another.
WORTH_TESTING_A_PARTY = 2.0
# Cost: parties with members in common are tested as one, unless that one would be larger than this.
LARGEST_PARTY = 8

# ---- The queue ----

# Judgement: a pair needs this chance of cheating to join a ring.
LIKELY_PAIR = 0.6
# Judgement: the evidence of a single test is called clear from this many nats on.
CLEAR_EVIDENCE = 3.0
# Tuned: each member's own tables must show this many nats, so that context never makes a case.
OWN_EVIDENCE = 2.5
# Judgement: a lead needs this chance of cheating.
LEAD_CHANCE = 0.2
# Judgement: a lead's moves must show this many nats.
LEAD_EVIDENCE = 1.0
# Judgement: the second player of a pair is said to take part from this many nats on.
TAKING_PART = 2.0
# Tuned: no flag may be riskier than this multiple of `detect.false_flag_share`.
WORST_FLAG = 12.5
# Tuned: each scan uses this share of the false discovery budget, because errors add up over scans.
NIGHTLY_SHARE = 0.75
# Judgement: a player is the giver if its evidence is this many times its partner's.
MOSTLY_ONE_WAY = 4

# ---- A reported move. Being bluffed, or unlucky, is not throwing. ----

# Judgement: folding to a bet is plainly wrong from this visible win chance on.
SURE_WINNER = 0.8
# Judgement: a free fold, or a rare one, is plainly wrong from this visible win chance on.
FAVOURITE = 0.6
# Judgement: a hand is hopeless up to this visible win chance.
HOPELESS = 0.15
# Judgement: a move is rare if less than this share of players make it.
RARE_MOVE = 0.03
# Judgement: a bet with a hopeless hand is reckless from this many pots on.
RECKLESS_POTS = 3
# Judgement: a move pays one seat if that seat gets this share of what it gave away.
MOST_OF_IT = 2 / 3
