"""Every number that was set by hand and can change a score, with its unit and its ground.

A ground is *judgement*, a guess about people that no data here can check; *tuned*, on simulated
sites and the real hold'em hands; or *cost*, a bound on work. A bare fraction is a probability.
Each scheme's share of the prior stands beside it, and numerical grids beside their code.
"""

import numpy as np

# What the model learns from.
MIN_DECISIONS, FEWEST_TRAINING_TABLES = 3000, 80  # Tuned: less does no better than averages.
DECISIONS_TO_KNOW_A_SETTING = 300  # Judgement: a variant with fewer is not judged.
TRAINING_TABLES, TRAINING_TABLES_OF_A_KIND = 7000, 700  # Cost.
LEARNS_FROM_ALL, GROWTH = 8000, 1.25  # Cost: past these tables, it learns at each such growth.
FEWEST_OF_A_KIND = 32  # Cost: tables of a rare kind, from which each doubling is learned.
TABLES_A_PAIR_TEACHES = 10  # Tuned: whoever cheats must keep meeting. More where most pairs do.
SHARE_AN_ACCOUNT_TEACHES = 0.05  # Judgement: of the tables, or else twice a regular's number.
SAMPLE_PLAYERS, REFERENCE_PLAYERS, STYLE_TABLES = 600, 250, 120  # Cost.

# The network and its inputs. All tuned: three times the size gains 1% in log-loss.
HIDDEN_LAYERS, BATCH, WEIGHT_PRECISION = (48, 24), 512, 40.0
SCHEDULE = (1000, 6e-3), (400, 1.5e-3), (200, 4e-4)  # Steps at each learning rate.
SMALL_BELOW, BIG_ABOVE = 0.4, 1.25  # A raise, over the pot once the bet is called.
USUAL_ANTE = 0.02  # Of the starting chips. It is the stake where there is no ante.
RECENT = 1, 4, 12  # Decisions over which a seat's state is read.
GOOD, BAD = 0.6, 0.35  # Strengths with which dying, and paying, is odd.

# Players. Standard deviations are in logits.
RAREST = 1 / 500  # Judgement: anyone can misclick.
PLAYER_SPREAD = 0.7, 0.6, 0.25  # Judgement: of a curve's level, its slope, and the rest.
DEFAULT_PLAYERS = 4  # Judgement: such defaults count as this many of the site's players.
ELSEWHERE_TABLES = 80, 400  # Cost: as many as the pair shared, within these.
SITUATION_SPREAD = 0.25  # Tuned: what a player's effects miss in one situation.

# Honest pairs.
PAIR_SPREAD, PAIR_TAILS = 0.25, 6  # Tuned: Student's t, of the pair effect in each cell.
MOST_INFORMATION, TEMPERING = 35.0, 0.95  # Tuned: Fisher's, in a cell; the power that damps more.
READS = 0.01  # Tuned: of each way of being bold or wary against one rival.
MOODS, MOOD_RATE = 0.03, 0.2  # Tuned: of being away, or careless, at up to this rate.
TO_EVERYONE, TIMID = 0.02, 0.02  # Judgement: of a habit like some scheme; of yielding to any bet.
MILD_HABITS, MILD_RATE = 0.3, 0.45  # Tuned: and at up to this rate, as beginners have.
# Tuned: a habit of dying with strong hands, for free and to a bet, is as unlikely as these powers
# of how much more the player held them beside the partner than elsewhere, plus these decisions.
DEVOTION_POWERS, DEVOTION_DECISIONS = (7.0, 2.5), 10
STRANGE_TABLES, ONE_TABLE = 2, 3.0  # Judgement: the strangest tables count at most these nats each.

# Overrides.
RATES = np.array([0.06, 0.17, 0.35, 0.6, 0.87, 0.99])  # Judgement: all as likely.
WHOLE = 0.92  # Tuned: the share of its overrides made by someone who plays a whole scheme.
OWN_CLASSES, PARTNER_CLASSES = (0.45, 0.65), (0.42, 0.62)  # Win chances: about thirds of hands.
AHEAD_CLASSES = 1 / 3, 2 / 3  # Tuned.
LATE = 0.72  # Judgement: the share of a table's rounds after which places are being settled.
IN_ONE_PERIOD = 0.2  # Judgement: that a scheme is played for only part of a pair's history.
PERIOD_TABLES, MOST_PERIODS = 8, 10  # Cost.
WORTH_THE_FULL_NULL = 3.0  # Cost: nats, below which habits are not weighed.

# Hidden cards: logits for each unit of win chance.
CARD_ALLOWANCE = 0.15  # Judgement: people see tells that the regression does not.
CARD_RESPONSE, CARD_SPREAD = 2.2, 0.35  # Tuned: what cheats show, and the share that it varies by.

# The shown card.
THIRDS_OF_HANDS = 0.42, 0.56  # Chances of two cards against unknown ones.
SHOWN_CONCENTRATION = 30.0  # Judgement: no way of showing is steadier than so many showings.

# Quitting. Hazards are for each decision.
QUIT_STANDINGS = 0.3, 0.7, 1.0  # Judgement: shares of the starting chips at which hazards change.
DEFAULT_HAZARD, ASSUMED_QUITS, MOST_HAZARD = 0.002, 3, 0.5  # Judgement.
BAD_LINES, BAD_HAZARDS = (0, 0.04, 0.004, 0), (0.002, 0.045, 0.09)  # Tuned: shares between these.
OTHER_LINE = 0.3  # Judgement: that a player's line is another where it meets its partner.
STILL_IN_IT = 0.85  # Tuned: with less of its starting chips, a seat may just be giving up.
# Judgement: whoever means to quit does so at this pace, phase of a table, and share of tables.
QUIT_PACES, QUIT_SLACK = (0.03, 0.09, 0.3), 0.1
QUIT_PHASES, QUITS_AT_TABLES = ((0, 1), (0, 0.35), (0.3, 0.7), (0.55, 1)), (0.25, 0.6, 0.97)

# Styles of dying, all tuned. Honest ones shift and scale a usual curve, and die for free at a rate.
USUAL_DIE_SLOPE = 7  # Logits for each unit of strength.
DIE_SHIFTS = {-2: 0.03, -1: 0.17, -0.4: 0.25, 0.2: 0.25, 0.8: 0.17, 1.5: 0.1, 2.5: 0.03}
DIE_SLOPES = {0.1: 0.004, 0.3: 0.03, 0.6: 0.2, 1: 0.55, 1.5: 0.22}
FREE_DEATHS = {0.01: 0.5, 0.05: 0.35, 0.15: 0.13, 0.3: 0.02}
INVERTED_STYLES = (-1, -0.2, 0.6), (-0.2, -0.55), (0.02, 0.15)  # The same three, to lose.
DYING_RATES, THROWN_TABLES = (0.55, 0.75, 0.97), (0.5, 0.95)  # Shares of free turns, and of tables.
AWAY_AT_TABLES = {0.01: 0.75, 0.05: 0.22, 0.15: 0.028, 0.4: 0.001, 0.9: 0.001}
OTHER_STYLE, MOST_DUELS = 0.2, 60  # Of another style with a friend; and tables that count.
ODD_RUN, ODD_RUNS = 3, 0.05  # Anyone is away for so many tables running, this often.
SETTLED = 0.5  # The `safety`, either way, past which dying costs no place.
SANDBAG_TABLES, MAIN_PARTNER = (9, 400), 0.25  # Judged at the least and most; a share of them.

# Context.
SAME_HOURS = 2.0  # Judgement: people who keep them meet this much more than by chance.
REGULAR_NATS, ACQUAINTED_NATS = 2.5, 6.0  # Tuned: how far beyond chance such pairs meet.
OFTEN_MET, CIRCLE_RIVALS = 8, 3  # Cost: tables at which strangers are tested; rivals in a circle.
MOST_TABLES = 12  # Judgement: a pair's prior weight grows with its tables, up to these.
ACQUAINTED, DEVOTED, SAME_DEVICE = 15.0, 8.0, 3.0  # Tuned: factors of that weight, at the most.
RARE_DEVICE = 6  # Judgement: accounts. A device with more is a model of phone.

# Pooling and selection.
USUALLY_CHEATING, USUALLY_SANDBAGGING = 0.005, 0.003  # Judgement: of acquaintances; of accounts.
MUTUAL, MUTUAL_GIVING = 0.7, 0.15  # Judgement: that the partner cheats too; and where one gives.
SAME_SCHEME = 0.6  # Judgement: that it then plays the same scheme.
SEVERAL_PARTNERS = 0.3  # Judgement: that a cheat has several.
IN_ON_IT, MOST_PARTNERS = 0.6, 8  # Judgement: the most share, and number, of its rivals.
DEFAULT_VOTES, DEFAULT_SHARE = 10.0, 0.25  # Tuned: default weights count so much, and keep so much.
WORTH_KEEPING, WITHIN_REACH = -0.3, -6.0  # Cost: nats of a pair; its log-odds for a second look.
LIKELY_PAIR, LEAD_CHANCE = 0.6, 0.2  # Judgement: for a pair to join a ring, and to be a lead.
OWN_EVIDENCE, LEAD_EVIDENCE, ITS_PART = 3.0, 1.0, 2.0  # Judgement: nats, likewise; of a partner.
WORST_FLAG, NIGHTLY_SHARE = 7.5, 0.75  # Tuned: multiples of the false share, for one and for all.
MOSTLY_ONE_WAY = 4  # Judgement: one side's evidence over the other's, for it to be the giver.

# A reported move. All judgement: being bluffed, or unlucky, is not throwing.
SURE_WINNER, FAVOURITE, HOPELESS = 0.8, 0.6, 0.15  # Win chances, as the seat could see them.
RARE_MOVE, RECKLESS_POTS, MOST_OF_IT = 0.03, 3, 2 / 3  # Of players; pots risked; one seat's gain.
