# complete.zsh FOLDER LINE...: presses Tab after each line in an interactive zsh that has FOLDER's
# completions. It prints a line of the matches for each.
zmodload zsh/zpty
export FOLDER=$1
shift
export SETUP='
    fpath=($FOLDER $fpath)
    autoload -U compinit && compinit -u -D
    compadd() {
        local -a found
        if [[ ${@[1,(i)(-|--)]} == *-(O|A|D)\ * ]]; then
            builtin compadd "$@"
        else
            builtin compadd -O found "$@"
            matches+=($found)
            builtin compadd "$@"
        fi
    }
    show() {
        matches=()
        zle complete-word
        BUFFER=
        print "<""<$matches>"">"
    }
    unsetopt auto_list auto_menu
    bindkey -e && zle -N show && bindkey "^I" show
    print "<""<>"">"'
zpty shell zsh -f -i
zpty -w shell 'eval $SETUP'
zpty -r shell output '*<<*>>*'
for line in "$@"; do
    zpty -w -n shell "$line"$'\t'
    zpty -r shell output '*<<*>>*'
    print -r -- ${${output##*<<}%%>>*}
done
zpty -d shell
