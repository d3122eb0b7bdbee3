//! Clusters that share an account, and changes to shiftvet.yaml itself.

use super::*;

const ACCOUNTS: &str = "accounts: {main: {facts: examples/aws/facts.json}}\nclusters:\n";

fn cluster(name: &str, folder: &str) -> String {
    format!("- {{name: {name}, paths: [repo/{folder}], account: main}}\n")
}

/// Clusters `eu` and `us`, with five machines each.
fn fleet(settings: &str) -> Repository {
    let repository = Repository::of(&[("eu/a.yaml", &set("a", 5)), ("us/b.yaml", &set("b", 5))]);
    if !settings.is_empty() {
        repository.write("shiftvet.yaml", settings);
    }
    repository.commit();
    repository
}

fn both() -> String {
    format!("{ACCOUNTS}{}{}", cluster("eu", "eu"), cluster("us", "us"))
}

impl Repository {
    fn plan_fleet(&self, flags: &str) -> Run {
        self.run(&format!("plan --base main --format json {flags}"))
    }
}

#[test]
fn the_other_clusters_of_the_account_count_however_the_run_is_narrowed() {
    let repository = fleet(&both());
    repository.put("eu/a.yaml", &set("a", 12));
    for flags in ["", "repo", "--cluster eu", "repo/eu/a.yaml"] {
        let run = repository.plan_fleet(flags).exits(1).says("28 for MachineSet a in cluster eu");
        assert_eq!(run.quota(STANDARD), [40, 28, 28], "{flags}");
    }
}

#[test]
fn listing_unlisting_or_renaming_a_cluster_changes_no_machine() {
    let only_eu = format!("{ACCOUNTS}{}", cluster("eu", "eu"));
    let renamed = both().replace("name: us", "name: america");
    for (before, after) in [("", &both()), (&only_eu, &both()), (&both(), &only_eu), (&both(), &renamed)] {
        let repository = fleet(before);
        repository.write("shiftvet.yaml", after);
        for flags in ["", "repo"] {
            let run = repository.plan_fleet(flags).exits(0);
            assert_eq!((run.changes(), run.quota(STANDARD)), (vec![], [40, 0, 0]), "{before} to {after}");
        }
    }
}

#[test]
fn a_new_cluster_makes_the_machines_of_the_files_that_it_shares() {
    let repository = fleet(&both());
    repository.write("shiftvet.yaml", both() + &cluster("asia", "eu"));
    let run = repository.plan_fleet("").exits(0);
    assert_eq!((run.changes(), &run.json()["changes"][0]["cluster"]), (vec!["a create 5".to_owned()], &"asia".into()));

    repository.commit();
    repository.write("shiftvet.yaml", both());
    assert_eq!(repository.plan_fleet("").exits(0).changes(), ["a delete -5"]);
}

#[test]
fn a_cluster_may_go_together_with_its_folder_and_its_account() {
    let old =
        both().replace("{main:", "{old: {facts: gone.json}, main:").replace("us], account: main", "us], account: old");
    let repository = fleet(&old);
    repository.write("shiftvet.yaml", format!("{ACCOUNTS}{}", cluster("eu", "eu")));
    std::fs::remove_dir_all(repository.path("repo/us")).unwrap();
    assert_eq!(repository.plan_fleet("").exits(0).changes(), ["b delete -5"]);
}

#[test]
fn what_is_newly_excluded_is_not_deleted() {
    let repository = fleet("");
    repository.write("shiftvet.yaml", "exclude: [us/]\n");
    assert_eq!(repository.plan().exits(0).changes(), [""; 0]);
    repository.commit();
    repository.write("shiftvet.yaml", "exclude: [eu/]\n");
    assert_eq!(repository.plan().exits(0).changes(), ["b create 5"]);
}

#[test]
fn a_change_may_mend_the_settings() {
    let repository = fleet(&both().replace("paths", "pahts"));
    repository.write("shiftvet.yaml", both());
    assert_eq!(repository.plan_fleet("").exits(0).says("its own have a fault").changes(), [""; 0]);
}

#[test]
fn a_slip_in_the_variables_is_not_quoted() {
    let repository = fleet(&format!("vars: KEY=hunter2\n{}", both()));
    let of_work_tree = repository.plan_fleet("").exits(2);
    repository.write("shiftvet.yaml", both());
    let of_base = repository.plan_fleet("").exits(0);
    assert!([of_work_tree, of_base].iter().all(|run| run.stderr.contains("vars") && !run.stderr.contains("hunter2")));
}

#[test]
fn a_change_outside_every_cluster_is_told_to_be_in_no_account() {
    let repository = fleet(&both());
    repository.put("asia/c.yaml", &set("c", 9));
    repository.plan().exits(0).says("its account is not known");
}
