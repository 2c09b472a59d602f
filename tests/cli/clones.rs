//! The whole journey in each odd kind of clone.

use crate::support::*;

/// Settles in a clone that `setup` makes as `../here`, and checks the result in a second one.
fn journey(init: &str, setup: &str) {
    let shop = Sandbox::with(init);
    shop.stock()
        .write("docs/a.md", "A\n")
        .commit("Open the shop")
        .write("docs/a.md", "B\n")
        .commit("Say more");
    shop.sh("git clone -q --bare . ../origin.git && git -C ../origin.git config uploadpack.allowFilter true");
    shop.sh(&format!("cd .. && origin=\"file://$PWD/origin.git\" && {setup}"));
    let here = shop.at("../here");
    let id = here.recommend("Cap", "");
    here.built().at("src").ok("settle run").says("proven");
    here.sh("git add -A && git -c user.name=T -c user.email=t@example.invalid commit -qm Cap && git push -q origin HEAD:refs/heads/work");
    here.ok("verify phase --changed --base origin/main --baseline").says("still holds");
    here.ok("sync").says("1 record");
    here.git("fsck --no-dangling");

    shop.git("clone --quiet --branch work ../origin.git ../there");
    let there = shop.at("../there");
    there.ok("onboard");
    there.ok("verify phase --changed --base origin/main").says("still holds");
    there.ok("recommendation list").says(&id);
}

macro_rules! journeys {
    ($($name:ident: $init:literal, $setup:literal;)+) => {$(
        #[test]
        fn $name() {
            journey($init, $setup);
        }
    )+};
}

journeys! {
    shallow: "", "git clone -q --depth 1 $origin here && git -C here switch -qc work";
    blobless: "", "git clone -q --filter=blob:none $origin here && git -C here switch -qc work";
    sparse: "", "git clone -q $origin here && cd here && git sparse-checkout set --sparse-index .cadence src tests && git switch -qc work";
    split_index: "", "git clone -q -c core.splitIndex=true -c index.version=4 $origin here && cd here && git update-index --split-index && git switch -qc work";
    sha256: "--object-format=sha256", "git clone -q $origin here && git -C here switch -qc work";
    reftable: "", "git clone -q --ref-format=reftable $origin here && git -C here switch -qc work";
    detached_head: "", "git clone -q $origin here && git -C here switch -q --detach";
    no_identity: "", "git config --global --remove-section user && git clone -q $origin here && git -C here switch -qc work";
    spaces_and_other_alphabets: "", "git clone -q $origin 'mein Läden 店' && ln -s 'mein Läden 店' here && cd here && git switch -qc wörk && echo x > 'ä b 店.txt'";
    autocrlf: "", "git clone -q -c core.autocrlf=true -n $origin here && cd here && echo '*.sh eol=lf' > .git/info/attributes && git reset -q --hard && git switch -qc work";
    with_a_submodule: "", "git clone -q $origin here && cd here && git switch -qc work && git -c protocol.file.allow=always submodule -q add $origin vendor/lib && echo dirty > vendor/lib/x";
    as_a_submodule: "", "git init -q outer && git -C outer -c protocol.file.allow=always submodule -q add $origin inner && ln -s outer/inner here && git -C here switch -qc work";
}

#[test]
fn a_sparse_checkout_without_the_project_is_told_to_add_it() {
    let shop = Sandbox::shop();
    shop.git("sparse-checkout set src");
    for command in ["status", "init"] {
        shop.exits(1, command).says("git sparse-checkout add .cadence");
    }
}
