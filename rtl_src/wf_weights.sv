// Trained values behind a registered read port: a ROM of FILE, or a RAM that wf_load fills.
module wf_weights #(
    parameter int WIDTH = 8,
    parameter int DEPTH = 2,
    parameter FILE = "",
    parameter int LOAD_BITS = 1,
    parameter int PORT = 0,  // of wf_load
    localparam int ADDRESS_BITS = DEPTH > 1 ? $clog2(DEPTH) : 1
) (
    input  logic                    clk,
    input  logic                    en,
    input  logic [ADDRESS_BITS-1:0] address,
    output logic [       WIDTH-1:0] data,
    input  logic [   LOAD_BITS-1:0] load
);
  wire unused = &{load, |FILE, PORT == 0};

  if (LOAD_BITS == 1) begin : g_fixed
    wf_rom #(.WIDTH(WIDTH), .DEPTH(DEPTH), .FILE(FILE)) rom (.clk, .en, .address, .data);
  end else begin : g_loaded
    wf_ram #(.WIDTH(WIDTH), .DEPTH(DEPTH)) ram (
        .clk, .write(load[PORT]), .write_address(load[8+:ADDRESS_BITS]), .write_data(load[32+:WIDTH]),
        .read(en), .read_address(address), .read_data(data)
    );
  end

`ifndef SYNTHESIS
  initial begin
    word_fits_the_bus: assert (LOAD_BITS == 1 || LOAD_BITS >= 32 + WIDTH)
      else $fatal(1, "LOAD_BITS must be 1, or leave room for a word of WIDTH bits.");
  end
`endif
endmodule
