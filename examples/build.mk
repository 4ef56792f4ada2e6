noinst_PROGRAMS += examples/balance
examples_balance_SOURCES = examples/balance.c
examples_balance_LDADD = $(CJSON_LIBS) $(OPENCL_LIBS)

examplesdir = $(docdir)/examples
dist_examples_DATA = examples/balance.c examples/subscribe.py

recipesdir = $(docdir)/examples/recipes
dist_recipes_DATA = \
	examples/recipes/polybar.ini examples/recipes/prompt.fish examples/recipes/prompt.sh \
	examples/recipes/starship.toml examples/recipes/tmux.conf \
	examples/recipes/waybar.css examples/recipes/waybar.jsonc
dist_recipes_SCRIPTS = examples/recipes/whichgpu.sh
