//! What the base is read from.

use super::*;

fn grown() -> Repository {
    let repository = Repository::of(&[("a.yaml", &set("a", 1))]);
    repository.put("a.yaml", &set("a", 2));
    repository
}

#[test]
fn nothing_in_the_repository_is_touched_and_no_copy_is_left() {
    let mut repository = grown();
    repository.git("config core.splitIndex true");
    repository.git("add repo");
    repository.write(".git/hooks/post-index-change", "#!/bin/sh\ntouch ran\n");
    Run::of(repository.command("chmod").args(["+x", ".git/hooks/post-index-change"]), "").exits(0);
    let scratch = repository.path("scratch");
    std::fs::create_dir(&scratch).unwrap();
    repository.sandbox.env("TMPDIR", scratch);
    let contents = || -> Vec<_> {
        let entries = walkdir::WalkDir::new(repository.path("")).sort_by_file_name().into_iter().flatten();
        entries.map(|entry| (std::fs::read(entry.path()).ok(), entry.into_path())).collect()
    };
    let before = contents();
    assert_eq!(repository.plan().exits(0).changes(), ["a scale 1"]);
    assert!(contents() == before);
}

#[test]
fn a_path_means_the_same_in_both_however_it_is_spelt() {
    let repository = grown();
    let absolute = repository.path("repo").display().to_string();
    let elsewhere = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(&absolute, elsewhere.path().join("link")).unwrap();
    for (folder, path) in [
        (repository.path("repo"), "."),
        (repository.path("examples"), "../repo/a.yaml"),
        (repository.path(""), &absolute),
        (elsewhere.path().into(), &absolute),
        (elsewhere.path().into(), "link"),
    ] {
        let mut command = repository.command(crate::support::BINARY);
        command.current_dir(folder).args(["plan", "--base", "main", "--offline", "--format", "json", path]);
        assert_eq!(Run::of(&mut command, "").exits(0).changes(), ["a scale 1"], "{path}");
    }
    repository.write("shiftvet.yaml", format!("clusters: [{{name: c, paths: [{absolute}]}}]\n"));
    assert_eq!(repository.run("plan --base main --offline --format json").exits(0).changes(), ["a scale 1"]);
}

#[test]
fn the_base_has_every_file_that_git_tracks() {
    let repository = Repository::of(&[(".hidden/a.yaml", &set("a", 1)), ("b.yaml", &set("b", 1))]);
    repository.write(".gitignore", "b.yaml\n");
    repository.write(".gitattributes", "*.yaml export-ignore eol=crlf\n");
    repository.commit();
    assert_eq!(repository.plan().exits(0).changes(), [""; 0]);
}

#[test]
fn a_submodule_is_read_at_the_commit_that_the_base_names() {
    let (shared, repository) = (Repository::of(&[("b.yaml", &set("b", 1))]), grown());
    std::fs::remove_dir_all(shared.path("examples")).unwrap();
    shared.commit();
    repository.git(&format!("submodule add {} repo/shared", shared.path("").display()));
    repository.commit();
    repository.change("shared/repo/b.yaml", "replicas: 1", "replicas: 3");
    assert_eq!(repository.plan().exits(0).changes(), ["b scale 2"]);

    repository.git("-C repo/shared commit --all --message Grow");
    repository.git("add repo/shared");
    repository.git("submodule deinit --force repo/shared");
    repository.plan().exits(0).says("main has a submodule at repo/shared");
    repository.git("reset main");
    assert_eq!(repository.plan().exits(0).stderr, "");

    repository.git("rm --force repo/shared");
    repository.plan().exits(0).says("main has a submodule at repo/shared");
}

#[test]
fn a_link_leads_to_the_same_revision_or_to_the_same_file_outside() {
    let repository = Repository::of(&[("a.yaml", &set("a", 1))]);
    let outside = tempfile::tempdir().unwrap();
    std::fs::write(outside.path().join("c.yaml"), set("c", 1)).unwrap();
    let upwards = std::path::Path::new("../..").join(outside.path().file_name().unwrap()).join("c.yaml");
    repository.write("common/b.yaml", set("b", 1));
    std::os::unix::fs::symlink(repository.path(""), outside.path().join("alias")).unwrap();
    std::os::unix::fs::symlink(outside.path().join("alias/common/b.yaml"), repository.path("repo/b.yaml")).unwrap();
    std::os::unix::fs::symlink(upwards, repository.path("repo/c.yaml")).unwrap();
    repository.commit();
    repository.write("common/b.yaml", set("b", 3));
    let run = repository.plan().exits(0);
    assert_eq!((run.changes(), run.quota(STANDARD)), (vec!["b scale 2".to_owned()], [12, 8, 8]));
}

#[test]
fn what_a_sparse_checkout_leaves_out_is_not_deleted() {
    let repository = Repository::of(&[("eu/a.yaml", &set("a", 1)), ("us/b.yaml", &set("b", 1))]);
    repository.git("sparse-checkout set --sparse-index examples repo/eu");
    repository.put("eu/a.yaml", &set("a", 2));
    assert_eq!(repository.plan().exits(0).says("sparse checkout").changes(), ["a scale 1"]);
}

#[test]
fn a_moved_folder_is_no_change_if_both_its_paths_are_named() {
    let repository = Repository::of(&[("a.yaml", &set("a", 1))]);
    repository.git("mv repo moved");
    let plan = |paths| repository.run(&format!("plan --base main --offline --format json {paths}")).exits(0);
    assert_eq!(plan("moved").says("name its old path too").changes(), ["a create 1"]);
    assert_eq!(plan("moved repo").changes(), [""; 0]);
}

#[test]
fn a_base_that_has_moved_on_is_pointed_out() {
    let repository = grown();
    repository.commit();
    repository.git("checkout HEAD~1");
    assert_eq!(repository.plan().exits(0).says("main has commits that HEAD lacks").changes(), ["a scale -1"]);
}

#[test]
fn without_a_base_there_is_no_verdict() {
    let repository = grown();
    for (arguments, cause) in [
        ("--base mian repo", "no commit \"mian\""),
        ("--base=--all repo", "takes a Git revision"),
        ("--base main:repo repo", "no commit"),
        ("--base main repo /usr", "outside the Git repository"),
        ("--base main nowhere", "nowhere"),
        ("--base main -", "no standard input"),
    ] {
        repository.run(&format!("plan --offline {arguments}")).exits(2).says(cause);
    }
    Sandbox::new().run("plan --offline --base main examples/aws").exits(2).says("needs a Git repository");
}
