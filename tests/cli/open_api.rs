//! Slices that are made from an OpenAPI description.

use serde_json::{Value, json};

use crate::support::*;

const API: &str = "openapi.yaml";
const YAML: &str = r##"openapi: 3.0.3
info: {title: Shop, version: 1.0}
paths:
  /prices:
    post:
      operationId: discount
      summary: Take a share off.
      tags: [sales]
      responses:
        200:
          description: The new price
          headers:
            ETag: {schema: {type: string}}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Price'}
        '422':
          $ref: '#/components/responses/Refused'
        x-note: {}
  /prices/{id}:
    get:
      tags: [prices]
      responses:
        default: {description: Anything}
components:
  responses:
    Refused: {description: The share is too large}
  schemas:
    Price:
      required: [cents, on]
      properties:
        cents: {type: integer}
        before: {$ref: '#/components/schemas/Price'}
"##;

fn criteria(shop: &Sandbox, source: &str) -> Value {
    shop.json(&format!("draft check '{source}'"))["plan"]["acceptanceCriteria"].take()
}

fn test(name: &str, share: u32) -> String {
    format!("test_{name}() {{\n    assert_is \"$(discounted 1000 {share})\" 0\n}}\n")
}

#[test]
fn each_response_of_the_chosen_operations_is_a_criterion() {
    let shop = Sandbox::shop();
    let all = criteria(shop.write(API, YAML), API);
    let names = ["discount answers 200", "discount answers 422", "GET /prices/{id} answers default"];
    assert_eq!(each(&all, "name"), names);
    assert_eq!(all[0]["when"], "a client sends POST /prices (Take a share off)");
    assert_eq!(
        each(&all, "then"),
        [
            "it can answer 200 (The new price), with Price having cents, on, as application/json, and the header ETag",
            "it can answer 422 (The share is too large)",
            "it can answer any other status (Anything)",
        ]
    );
    for (chosen, expected) in [
        ("discount", &names[..2]),
        ("post  /prices", &names[..2]),
        ("/prices", &names[..2]),
        ("prices", &names[2..]),
        ("discount 422, GET /prices/{id}", &names[1..]),
    ] {
        assert_eq!(each(&criteria(&shop, &format!("{API}#{chosen}")), "name"), expected, "{chosen}");
    }
    shop.exits(2, "draft new --from openapi.yaml#refund").says("it has POST /prices, GET /prices/{id}");

    shop.write("API.YML", &format!("\u{feff}{}", YAML.replace('\n', "\r\n")));
    assert_eq!(each(&criteria(&shop, "API.YML"), "then"), each(&all, "then"));
    let swagger = json!({"swagger": "2.0", "definitions": {"A b": {"required": ["cents"]}}, "paths": {
        "/all": {"get": {"responses": {"200": {"schema": {"type": "array", "items": {"$ref": "#/definitions/A%20b"}}}}}},
        "/every": {"$ref": "#/paths/~1all"}}});
    let read = criteria(shop.write("api.json", &format!("\u{feff}{swagger}")), "api.json");
    assert_eq!(each(&read, "name"), ["GET /all answers 200", "GET /every answers 200"]);
    assert!(read[1]["then"].as_str().unwrap().ends_with("having cents"), "{read}");
}

#[test]
fn a_fault_is_named_with_its_line_and_stops_only_the_operations_that_have_it() {
    let shop = Sandbox::shop();
    for (old, new, said) in [
        (
            "responses/Refused",
            "responses/Gone",
            "openapi.yaml:18: the $ref `#/components/responses/Gone` leads to nothing",
        ),
        (
            "{description: The share is too large}",
            "{$ref: '#/components/responses/Refused'}",
            "leads to nothing",
        ),
        ("'422'", "'42'", "openapi.yaml:17: `42` of POST /prices is not a status"),
    ] {
        shop.write(API, &YAML.replace(old, new));
        shop.exits(1, "draft new --from openapi.yaml#discount").says(said);
        shop.ok("draft check openapi.yaml#prices").says("1 criterion");
    }
    shop.write(API, &YAML.replace("      tags: [sales]", "\ttags: [sales]"));
    shop.exits(1, "draft new --from openapi.yaml#discount").says("openapi.yaml:7: this is not valid YAML");
    shop.write("api.json", "{\"openapi\": \"3.1.0\",\n}")
        .exits(1, "draft new --from api.json")
        .says("api.json:2: this is not valid JSON");
    shop.write("api.json", r#"{"openapi": "3.1.0"}"#)
        .exits(1, "draft new --from api.json")
        .says("no acceptance criteria");
    shop.write("ci.yml", "jobs: []\n")
        .exits(2, "draft new --from ci.yml")
        .says("is not an OpenAPI description");
    assert!(!shop.has(".cadence/phases"));

    shop.write(API, &YAML.replace("#/components/responses/Refused", "errors.yaml#/Refused"));
    shop.ok("draft new --from openapi.yaml#discount")
        .says("openapi.yaml:18: the $ref `errors.yaml#/Refused` is not followed");
}

#[test]
fn a_described_operation_is_proved_and_an_edit_to_its_schema_needs_a_new_approval() {
    let shop = Sandbox::shop();
    shop.write(API, YAML).commit("Describe the API").land();
    shop.ok("draft new 01-cap 01 --from openapi.yaml#discount");
    shop.ok("draft approve");
    shop.write("tests/cap.sh", &(test("discount_answers_200", 100) + &test("discount_answers_422", 150)));
    // The description is older than the work, and that excuses no test from failing first.
    shop.write("src/price.sh", CAPPED).exits(1, "settle run").says("AC-1");
    shop.replace("tests/cap.sh", "1000 100", "1000 120");

    shop.replace(API, "Anything", "Something else").replace(
        API,
        "{type: integer}",
        "\n          type: integer",
    );
    shop.copy().ok("settle run");
    shop.replace(API, "type: integer", "type: string")
        .exits(1, "settle run")
        .says("no longer says what was approved");
    shop.ok("draft approve");
    shop.ok("settle run");

    shop.commit("Cap").land().replace(API, "too large", "over 100");
    shop.ok("draft new 02-words 01 --from openapi.yaml#discount");
    let again = shop.json("draft check")["plan"]["acceptanceCriteria"].take();
    assert_eq!(
        [&again[0]["replaces"], &again[1]["replaces"]],
        [&json!(["01-cap/01-01/AC-1"]), &json!(["01-cap/01-01/AC-2"])]
    );
    assert!(again[0]["proof"] == "preserves" && again[1]["proof"] != "preserves", "{again}");
}
