# `make paper`: both papers' tables and figures. See docs/methods.md.
#
#   data -> study.json -> a relspace command's results -> tables and figures -> index.md

PAPER_OUT ?= results/paper
TOOLS := configs/paper/tools
INPUT := $(PAPER_OUT)/data
RUNS := $(PAPER_OUT)/runs
P1 := $(PAPER_OUT)/paper1
P2 := $(PAPER_OUT)/paper2
PRODUCT := $(wildcard $(addprefix relspace_cli/,*.py */*.py */*/*.py */*/*/*.py))
tool = $(BIN)/python $(TOOLS)/$1.py

.PHONY: paper paper-1 paper-2 always
paper: $(PAPER_OUT)/index.md
	@echo "The index is $<"
paper-1: $(P1)/index.md
paper-2: $(P2)/index.md

# Data. A user's config names its own table, unless PANEL or COHORT does.

ifndef PANEL_CONFIG
PANEL_CONFIG := configs/paper/panel.yaml
PANEL ?= $(INPUT)/synthetic-panel.csv
endif
ifndef COHORT_CONFIG
COHORT_CONFIG := configs/paper/cohort.yaml
COHORT ?= $(INPUT)/synthetic-cohort.csv
endif

SYNTHETIC := $(INPUT)/synthetic-panel.csv $(INPUT)/synthetic-cohort.csv
$(SYNTHETIC): $(INPUT)/synthetic-%.csv: $(filter relspace_cli/simulate/%,$(PRODUCT)) | $(READY)
	$(BIN)/relspace simulate $* --out $@ --force

PRINTED := example binomial rule factors
$(PRINTED:%=$(INPUT)/%.csv): $(TOOLS)/printed_data.py | $(READY)
	$(call tool,printed_data) $@

# Studies. Each file is rewritten only when the table, the config or a setting has changed.

$(RUNS)/panel/study.json: always $(filter $(SYNTHETIC),$(PANEL)) | $(READY)
	@$(call tool,study) $@ "$(PANEL_CONFIG)" "$(PANEL)" $(PANEL_SET)
$(RUNS)/cohort/study.json: always $(filter $(SYNTHETIC),$(COHORT)) | $(READY)
	@$(call tool,study) $@ "$(COHORT_CONFIG)" "$(COHORT)" $(COHORT_SET)

# Runs. Under make -j each keeps to one core.

PAPER_CODE := $(TOOLS)/run.py configs/paper/paper.mk $(PRODUCT)
ONE_CORE = $(if $(filter-out -j1,$(filter -j% --jobserver%,$(MAKEFLAGS))),--jobs 1)
run = $(call tool,run) $@ $1 $< $(ONE_CORE)

# Paper 1

PANEL_STUDY := $(RUNS)/panel/study.json $(PAPER_CODE)
ANTIGENS := $(RUNS)/panel/antigens/antigens.json
FIRST_CODES := $(RUNS)/panel/first-codes/codes.json
CODES := $(RUNS)/panel/codes/codes.json
SEARCH := $(RUNS)/panel/search/code-search.json
trials = $(patsubst %,$(RUNS)/panel/%/classification.json,$1)
HEADLINE := $(call trials,headline)

SPACES ?= alpha beta gamma delta alpha-beta alpha-gamma alpha-delta beta-gamma beta-delta \
	gamma-delta alpha-beta-gamma delta-alpha-beta alpha-gamma-delta beta-gamma-delta \
	alpha-beta-gamma-delta
SVM_COSTS ?= 1 10 100
SVM_GAMMAS ?= 1 10
BAYES_BINS ?= 2 4 8 16 32 64 128
C45_CONFIDENCE ?= 0.25 1.0
C45_TRIALS ?= 0 1
ALL_SPACES := $(call trials,$(SPACES:%=space-%))
SVMS := $(call trials,$(foreach cost,$(SVM_COSTS),\
	svm-linear-$(cost) svm-polynomial-$(cost) $(SVM_GAMMAS:%=svm-rbf-$(cost)-%)))
BAYES := $(call trials,$(BAYES_BINS:%=bayes-%))
TREES := $(call trials,$(foreach count,$(C45_TRIALS),$(C45_CONFIDENCE:%=c45-%-$(count))))
CURVE := $(call trials,bayes-curve)

$(ANTIGENS): $(PANEL_STUDY)
	$(call run,select-antigens)
$(FIRST_CODES): $(PANEL_STUDY)
	$(call run,encode)
$(CODES): $(PANEL_STUDY) $(FIRST_CODES)
	$(call run,encode) --codes $(FIRST_CODES) alpha-beta-gamma-delta
$(HEADLINE): $(PANEL_STUDY)
	$(call run,relational-classify) --set 'relational.codes={}' --set relational.method=sorted-pairs
$(SEARCH): $(PANEL_STUDY)
	$(call run,search-codes) --set 'relational.codes={}'

# $(call fixed,CODES,BASELINES,CLASSIFIER): the paper's method on codes that are not searched for.
fixed = $(call run,relational-classify) --codes $(FIRST_CODES) $1 --set relational.permutations=0 \
	--set 'relational.baselines=$2' --set relational.method=sorted-pairs --set relational.classifier=$3
# $(call named,SECTION,KEYS): the settings that a run's name spells out.
named = $(addprefix --set relational.$1.,$(filter-out %=,$(join $2,$(subst -, ,$*))))

$(call trials,space-%): $(PANEL_STUDY) $(FIRST_CODES)
	$(call fixed,$*,[knn_codes],knn)
$(call trials,svm-%): $(PANEL_STUDY) $(FIRST_CODES)
	$(call fixed,alpha-beta,false,svm) $(call named,svm,kernel= cost= gamma=)
$(call trials,bayes-%): $(PANEL_STUDY) $(FIRST_CODES)
	$(call fixed,alpha-beta,false,naive-bayes) $(call named,naive_bayes,bins=)
$(call trials,c45-%): $(PANEL_STUDY) $(FIRST_CODES)
	$(call fixed,alpha-beta,false,c45) $(call named,c45,confidence= trials=)
$(CURVE): $(PANEL_STUDY) $(FIRST_CODES)
	$(call fixed,alpha-beta,true,knn) --set relational.folds=0

tables = $(patsubst %,$1/table-%.csv,$2)
figures = $(patsubst %,$1/figure-%.png,$2)
EXHIBITS_1 := $(call tables,$(P1),01 02 03 04 05 06 07 08 09 10 11 12 13 14) \
	$(call figures,$(P1),1 2 3 4 6 7 8 9)

# tools/paper1.py and paper2.py are given each exhibit's runs in this order.
$(call tables,$(P1),01 06 08 09 10 12 13): $(HEADLINE)
$(call tables,$(P1),02 03) $(call figures,$(P1),1 2 3 4 6): $(ANTIGENS)
$(call tables,$(P1),04 05 07) $(call figures,$(P1),7 8): $(CODES)
$(call tables,$(P1),08 09 10): $(ALL_SPACES)
$(call tables,$(P1),11 13): $(SVMS)
$(call tables,$(P1),12 13): $(TREES)
$(call tables,$(P1),13): $(BAYES) $(call trials,space-alpha-beta)
$(call tables,$(P1),14): $(SEARCH)
$(call figures,$(P1),9): $(CURVE)

# A table also changes when a run leaves its grid.
$(call tables,$(P1),08 09 10 11 12 13): $(RUNS)/grids.txt
$(RUNS)/grids.txt: GRIDS = $(ALL_SPACES) $(SVMS) $(BAYES) $(TREES)
$(RUNS)/grids.txt: always
	@mkdir -p $(@D) && echo $(GRIDS) | cmp -s - $@ || echo $(GRIDS) > $@

# Paper 2

COHORT_STUDY := $(RUNS)/cohort/study.json $(PAPER_CODE)
EVERYONE := $(RUNS)/cohort/everyone/screening.json
FIRST := $(RUNS)/cohort/first
SECOND := $(RUNS)/cohort/second
SWAPPED := --other-cohorts $(EVERYONE)

$(EVERYONE): $(COHORT_STUDY)
	$(call run,screen-variables) --set 'split={validation_fraction: 0}' \
		--set screen.signal_intensity=false --set screen.permutations=19
$(FIRST)/screening.json: $(COHORT_STUDY)
	$(call run,screen-variables)
$(FIRST)/rules.json: $(COHORT_STUDY)
	$(call run,mine-rules)
$(FIRST)/validation.json: $(COHORT_STUDY) $(FIRST)/rules.json
	$(call run,validate-rules)
$(SECOND)/rules.json: $(COHORT_STUDY) $(EVERYONE)
	$(call run,mine-rules) $(SWAPPED)
$(SECOND)/validation.json: $(COHORT_STUDY) $(SECOND)/rules.json
	$(call run,validate-rules) $(SWAPPED) --set validate.detailed=0 --set validate.optimality=0

EXHIBITS_2 := $(call tables,$(P2),01 02 03 04 05 06 07 08 09 10 11) $(call figures,$(P2),1 2 3)

$(call tables,$(P2),01 02): $(EVERYONE)
$(call tables,$(P2),03 04 05 09 10 11) $(call figures,$(P2),1 2 3): $(FIRST)/validation.json
$(call tables,$(P2),03): $(SECOND)/validation.json
$(call tables,$(P2),06 07 08): $(FIRST)/screening.json

# What can be recomputed from the papers' text.
# $(call printed,PAPER,CONFIG,DATA,COMMAND,RESULT)

define printed
$(RUNS)/printed-$2/study.json: always $(INPUT)/$3.csv
	@$(call tool,study) $$@ configs/paper/printed/$2.yaml $(INPUT)/$3.csv
$(RUNS)/printed-$2/run/$5.json: $(RUNS)/printed-$2/study.json $(PAPER_CODE)
	$$(call run,$4)
$1/recomputed.csv: $(RUNS)/printed-$2/run/$5.json
endef
$(eval $(call printed,$(P1),example,example,encode,codes))
$(eval $(call printed,$(P1),binomial,binomial,select-antigens,antigens))
$(eval $(call printed,$(P1),pairs,example,search-codes,code-search))
$(eval $(call printed,$(P2),rule,rule,validate-rules,validation))
$(eval $(call printed,$(P2),factors,factors,validate-rules,validation))

# Tables, figures and indexes

EXHIBITS_1 += $(P1)/recomputed.csv
EXHIBITS_2 += $(P2)/recomputed.csv
$(EXHIBITS_1) $(EXHIBITS_2): $(wildcard $(TOOLS)/*.py)
	@$(call tool,exhibit) $@ $(filter %.json,$^)

$(P1)/index.md $(PAPER_OUT)/index.md: $(EXHIBITS_1) $(HEADLINE) $(SEARCH)
$(P2)/index.md $(PAPER_OUT)/index.md: $(EXHIBITS_2) $(FIRST)/validation.json
$(P1)/index.md $(P2)/index.md $(PAPER_OUT)/index.md:
	@$(call tool,index) $@ $^
