// A ROM with a registered output, filled from FILE: a hex word a line.
//
// With WF_PATCHABLE_ROM it is always block RAM, in whole rows of 512 by 4 bits, so that its
// contents can be replaced after routing. The hierarchy is then kept, so that synthesis cannot fold
// a weight into a multiplier and the logic is the same for any weights.
`ifdef WF_PATCHABLE_ROM
(* keep_hierarchy *)
`endif
module wf_rom #(
    parameter int WIDTH = 8,
    parameter int DEPTH = 2,
    parameter FILE = "",
    localparam int ADDRESS_BITS = DEPTH > 1 ? $clog2(DEPTH) : 1
) (
    input  logic                    clk,
    input  logic                    en,
    input  logic [ADDRESS_BITS-1:0] address,
    output logic [       WIDTH-1:0] data
);
`ifdef WF_PATCHABLE_ROM
  localparam int WORDS = (DEPTH + 511) / 512 * 512;
  localparam int WORD_BITS = (WIDTH + 3) / 4 * 4;
`else
  localparam int WORDS = DEPTH;
  localparam int WORD_BITS = WIDTH;
`endif
  localparam int INDEX_BITS = WORDS > 1 ? $clog2(WORDS) : 1;

  wire [INDEX_BITS-1:0] index = INDEX_BITS'(address);

  /* verilator lint_off UNDRIVEN */
  if (WORDS > 64) begin : g_block
    (* rom_style = "block" *) logic [WORD_BITS-1:0] words[0:WORDS-1];
    if (|FILE) begin : g_filled
      initial $readmemh(FILE, words);
    end
    always_ff @(posedge clk) if (en) data <= WIDTH'(words[index]);
  end else begin : g_logic
    logic [WORD_BITS-1:0] words[0:WORDS-1];
    if (|FILE) begin : g_filled
      initial $readmemh(FILE, words);
    end
    always_ff @(posedge clk) if (en) data <= WIDTH'(words[index]);
  end
  /* verilator lint_on UNDRIVEN */

`ifndef SYNTHESIS
  initial begin
    sizes_are_positive: assert (WIDTH >= 1 && DEPTH >= 1)
      else $fatal(1, "WIDTH and DEPTH must be at least 1.");
  end
`endif
endmodule
